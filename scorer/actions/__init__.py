"""Rules about a whole conversation: which tools were called, and what came before what."""
