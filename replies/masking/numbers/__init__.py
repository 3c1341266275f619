"""Finding phones, cards, bank accounts and national numbers by their digits."""
