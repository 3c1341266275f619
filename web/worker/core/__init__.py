"""What every page's worker is built on."""
