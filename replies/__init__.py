"""Reading a team's replies from their files, grading them, and writing the results out."""
