"""Where an agent's commands run: a sandbox, or with a yes for each, the user's own machine."""
