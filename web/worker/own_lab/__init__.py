"""The lab that is made in the tab from the visitor's own rules. Only its page loads this."""
