"""The markup of the workbench's parts."""
