"""policylab trains a company's rulebook into a language model, and lets anyone watch."""
