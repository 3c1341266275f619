"""The workbench: its state, its events, and the page drawn from that state."""
