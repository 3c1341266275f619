"""From the bytes of a file to its messages, with one module for each format."""
