"""From a rulebook in prose to a draft policy, with no language model.

file → lines (`prose`, `word`, `nested`) → `outline` → rules (`rules`, `reading`) → `policy_text`.
All the English that it recognises is in wording.toml.
"""
