"""What a chat app writes into a chat itself: a placeholder for a picture, a mark of an edit."""

from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.text import holds_any
from policylab.scorer.language.vocabulary import vocabulary_of

_WORDS = vocabulary_of(__file__)
_WHOLLY, _A_FILE = lazy(_WORDS["wholly"]), lazy(_WORDS["a_file"])
_EDITED, AN_EVENT = lazy(_WORDS["edited"]), lazy(_WORDS["an_event"])
# WhatsApp on an iPhone starts all of its own words with this mark, in any language.
_LEFT_TO_RIGHT = "\u200e"


def without_notices(text: str, is_a_chat: bool) -> str:
    """Empty if the app wrote all of it. Outside a chat, only its unmistakable words are taken out."""
    if is_a_chat:
        if _LEFT_TO_RIGHT in text:
            own, _, marked = text.rpartition(_LEFT_TO_RIGHT)
            is_all_its_own = text.startswith(_LEFT_TO_RIGHT) or " • " in own
            ends_in_its_own = marked.startswith("<") or len(marked.split()) < 4
            text = "" if is_all_its_own else own if ends_in_its_own else text
        first, _, caption = text.partition("\n")
        is_a_file = first.endswith(")") and _A_FILE.fullmatch(first)
        if is_a_file or (first.startswith("<") and _WHOLLY.fullmatch(first)):
            text = caption
    if text.endswith((">", "(edited)")) and (mark := _EDITED.search(text, max(len(text) - 80, 0))):
        text = text[: mark.start()]
    may_be_one = len(text) < 60 or text.endswith("”")
    if is_a_chat and len(text) < 2000 and not may_be_one:
        may_be_one = holds_any(f"{text[:12]} {text.rstrip()[-12:]}".lower(), _WORDS["long_cues"])
    is_one = may_be_one and _WHOLLY.fullmatch(" ".join(text.lstrip(_LEFT_TO_RIGHT).split()))
    return "" if is_one else text.rstrip()
