"""The policy editor, which the lesson and the workbench share."""
