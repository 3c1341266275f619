"""The inbox lesson: `state`, changed by `session`, and drawn by `screen`."""
