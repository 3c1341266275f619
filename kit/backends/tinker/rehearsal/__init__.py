"""A loopback Tinker server around the small model, for free rehearsals."""
