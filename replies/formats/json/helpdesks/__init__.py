"""One reader for each help desk, written against its published API reference."""
