"""The terminal-agent recipe: a policy about actions, graded out of the agent's reach."""
