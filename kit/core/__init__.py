"""One loop that joins any task to any back end. It names no vendor and no task."""
