"""Finding the values that only their label gives away: passwords, PINs, accounts, dates of birth."""
