"""Whether this is the user's own review or the sample. Each keeps its work under its own keys."""

from dom import document

PLACE: str = document.querySelector("main").getAttribute("data-place")
IS_SAMPLE = PLACE == "sample"
