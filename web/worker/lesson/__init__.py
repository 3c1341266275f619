"""The lesson in which a small model is trained."""
