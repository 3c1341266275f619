"""Finding people's names."""
