"""All that a visitor can do in the lesson, by the part of the page."""
