"""Auditing a bot that acts: it is offered tools, and talks with a scripted customer."""
