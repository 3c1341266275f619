"""What an evaluation found: figures, sentences, tables, a page and files."""
