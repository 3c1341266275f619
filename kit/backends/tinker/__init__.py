"""The Tinker back end: its connection, its money and its rehearsal."""
