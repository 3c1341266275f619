"""What the page, the command and the kit all draw. Users' text stays text in each."""
