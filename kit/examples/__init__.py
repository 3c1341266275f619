"""Asking a model about a policy's rules: for their example sentences, or to judge replies by them."""
