"""The kit's task of writing support replies: cases, rewards and the report."""
