"""What every search reads: the plain text, its labels, and the word lists."""
