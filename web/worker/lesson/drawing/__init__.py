"""Each part of the lesson's page, as a function of the state."""
