"""Reading English: sentences, phrases, values and the grammar of a decision. It knows no policy."""
