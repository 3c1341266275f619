"""The site and the lab that runs in it."""
