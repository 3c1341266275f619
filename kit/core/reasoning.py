"""Taking a model's reasoning out of what it wrote."""

import re

_NAMES = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
_TAG = re.compile(
    rf"(?P<opens><{_NAMES}>|\[think\]|◁think▷|<\|channel\|>analysis<\|message\|>)"
    rf"|</{_NAMES}>|\[/think\]|◁/think▷|<\|channel\|>final<\|message\|>",
    re.IGNORECASE,
)


def without_reasoning(text: str) -> str:
    """A chat template may put the opening tag in the prompt, so a closing tag is enough.

    An opening tag that is never closed hides all that follows it.
    """
    kept, start, inside = list[str](), 0, False
    for tag in _TAG.finditer(text):
        if not inside:
            kept = [*kept, text[start : tag.start()]] if tag["opens"] else []
        start, inside = tag.end(), bool(tag["opens"])
    return "".join(kept if inside else [*kept, text[start:]]).strip()
