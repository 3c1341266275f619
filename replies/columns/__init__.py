"""Which column is what, and who is the agent."""
