"""Finding postal addresses."""
