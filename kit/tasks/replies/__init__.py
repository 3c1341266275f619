"""The kit's task of writing support replies: cases, prompts and rewards."""

# The supervised stages by default: steps on pairs, and then steps of 8 replies.
DECISION_STEPS, ROUND_STEPS = 140, 80
