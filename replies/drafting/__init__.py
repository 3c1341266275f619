"""From a rulebook in prose to a draft policy, with no model but the sentence reader.

file → lines (`prose`, `word`, `nested`) → `outline` → rules (`rules`, `reading`, `matching`)
→ `policy_text`.
All the English that it recognises is in wording.toml.
"""
