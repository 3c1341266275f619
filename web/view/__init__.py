"""Turns results into what the page paints. It knows no browser, and is tested natively."""
