"""A rulebook that is kept as JSON, as lines of an outline. Its keys are the headings."""

from collections.abc import Iterator

from policylab.replies.drafting.outline import Line
from policylab.replies.drafting.prose import unmarked
from policylab.replies.drafting.sentences import plain
from policylab.replies.drafting.wording import is_all


def json_lines(value: object, level: int = 1) -> Iterator[Line]:
    if isinstance(value, list):
        for item in value:
            yield from json_lines(item, level)
    elif isinstance(value, dict):
        fields = {str(key).replace("_", " "): each for key, each in value.items()}
        texts = {key: unmarked(str(each)) for key, each in fields.items() if _is_filled(each)}
        main = next((key for key in texts if is_all("text_key", plain(key).text)), None)
        if main:
            cells = [(key, text) for key, text in texts.items() if key != main]
            yield Line(level, texts[main], cells=cells)
        else:
            yield from (Line(level, f"{key}: {text}") for key, text in texts.items())
        for key, each in fields.items():
            if isinstance(each, list | dict) and each:
                is_heading = not is_all("list_key", key)
                yield from [Line(level + bool(main), key)] if is_heading else []
                yield from json_lines(each, level + bool(main) + is_heading)
    elif _is_filled(value):
        yield Line(level, unmarked(str(value)))


def _is_filled(value: object) -> bool:
    return not isinstance(value, list | dict) and value not in (None, "", "N/A")
