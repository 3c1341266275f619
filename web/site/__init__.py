"""Fetches the browser runtime, builds the site and serves it."""
