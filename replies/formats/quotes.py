"""Telling a mail's new text from the mail that it quotes, and from its signature."""

import re
from itertools import takewhile

from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.vocabulary import vocabulary_of

_WORDS = vocabulary_of(__file__)
_ATTRIBUTION_START = lazy(_WORDS["attribution_start"])
_ATTRIBUTION_END = lazy(_WORDS["attribution_end"])
_HEADER, _FROM, _RULE = lazy(_WORDS["header"]), lazy(_WORDS["from"]), lazy(_WORDS["rule"])
_LEGAL_FOOTER, _SENT_FROM = lazy(_WORDS["legal_footer"]), lazy(_WORDS["sent_from"])
ABOVE_THIS_LINE, _COMMENT = lazy(_WORDS["above_this_line"]), lazy(_WORDS["comment"])
# In any other language: a sender with an address, and under it a time of sending.
_ANY_HEADER = lazy(r"[\s*]*[^\W\d][^:：\d]{0,19}[:：]")
_ANY_SENDER, _ANY_SENT = lazy(r"[<\[][^\s<\[@]+@[^\s<\[@]+[>\]]"), lazy(r"20\d\d.*\d[:.]\d\d")


def split_quotes(text: str, is_mail: bool, signed: bool = True) -> tuple[str, str, bool]:
    """The new text, the quoted text with one level of its marks taken off, and whether it was signed.

    Outside a mail, a ">" line is a quote only below a line that says who wrote it. In a text that
    may be `signed`, what stands under "-- " is a signature.
    """
    has_marks = "--" in text or "Sent from" in text or "Get Outlook" in text or "this line" in text
    if not (is_mail or has_marks or ((":" in text or "：" in text) and _may_quote(text))):
        return text.strip(), "", False
    text, earlier = _newest_comment(text)
    lines = text.splitlines(keepends=True)
    new: list[str] = []
    quoted: list[str] = []
    index, marks_quote, signature = 0, is_mail, None
    while index < len(lines):
        line = lines[index]
        if line == "\n":
            new.append(line)
        elif marks_quote and line.lstrip().startswith(">"):
            quoted.append(re.sub(r"^\s*> ?", "", line))
        elif end := _attribution(lines, index):
            if not _next_line(lines, end).startswith(">"):
                quoted += lines[end:]
                break
            index, marks_quote = end - 1, True
        elif end := _header_block(lines, index) or (is_mail and _any_header_block(lines, index)):
            while new and (not new[-1].strip() or _RULE.fullmatch(new[-1][:200])):
                new.pop()
            quoted += [re.sub(r"^> ?", "", each) for each in lines[end:]] or [line]
            break
        else:
            if signature is None and line.rstrip() == "--":
                signature = len(new) if quoted or (signed and _signs(lines, index)) else None
            new.append(line)
        index += 1
    kept = "".join(new[:signature]).strip()
    if footer := is_mail and _LEGAL_FOOTER.search(kept, max(len(kept) - 2000, 0)):
        kept, signature = kept[: footer.start()].strip(), 0
    tail = _SENT_FROM.search(kept, max(len(kept) - 100, 0))
    kept = kept[: tail.start()].strip() if tail else kept
    return kept, "".join(quoted).strip() or earlier, signature is not None


def _may_quote(text: str) -> bool:
    lines = [line.strip(" \t*") for line in text.split("\n") if ":" in line or "：" in line]
    return any(line.endswith((":", "：")) or _FROM.match(line) for line in lines)


def _newest_comment(text: str) -> tuple[str, str]:
    """The text of a help desk's notification, and the comment before it."""
    marker = ABOVE_THIS_LINE.search(text) if "this line" in text.lower() else None
    if marker and (above := text[: marker.start()]).strip(" \n>"):
        return above, text[marker.end() :].strip()
    lead, *comments = _COMMENT.split(text[marker.end() :] if marker else text)
    comments = [re.split(r"(?m)^[-_]{20,}[ \t]*$", each)[0] for each in comments[:2]]
    if comments and (marker or not lead.strip() or re.search(r"request \(#?\d+\)", lead)):
        return comments[0], "".join(comments[1:]).strip()
    if comments and re.search(r"(?m)^[-_]{40,}[ \t]*\n", text[len(lead) : len(lead) + 200]):
        return lead, comments[0].strip()
    return text[marker.end() :] if marker else text, ""


def _signs(lines: list[str], index: int) -> bool:
    """The mark ends in a space. Where that was trimmed, a name and not a sentence has to follow."""
    following = _next_line(lines, index + 1)
    is_a_name = len(following.split()) < 9 and not following.endswith((".", "!", "?", ":"))
    return index > 0 and (lines[index].rstrip("\n") != "--" or is_a_name)


def _next_line(lines: list[str], start: int) -> str:
    return next(filter(None, map(str.strip, lines[start : start + 20])), "")


def _attribution(lines: list[str], start: int) -> int:
    """Where "On 3 March, Sam wrote:" ends, if it starts here. It may be wrapped over three lines."""
    if len(lines[start]) > 400:
        return 0
    if not _ATTRIBUTION_START.match(lines[start]):
        marked = ">" in [line[:1] for line in lines[start + 1 : start + 3]]
        return start + 1 if marked and _ATTRIBUTION_END.search(lines[start]) else 0
    for end in range(start + 1, start + 4):
        joined = " ".join(line[:400].strip() for line in lines[start:end])
        if end > start + 1 and _ATTRIBUTION_START.match(lines[min(end, len(lines)) - 1][:400]):
            return 0
        if _ATTRIBUTION_END.search(joined):
            return 0 if _is_a_citation(joined, lines, start, end) else end
    return 0


def _is_a_citation(line: str, lines: list[str], start: int, end: int) -> bool:
    """Whether the agent is speaking. A mail program gives a name, with a time or an address."""
    if re.search(r"\b(?:you|we|I) wrote", line) or not re.search(r"@|\d:\d\d|\b\d{4}\b", line):
        return True
    following = _next_line(lines, end)
    if "@" in line or following.startswith(">"):
        return False
    is_in_quotes = following.startswith(tuple("\"“‘'«„"))
    if is_in_quotes or re.search(r"\b(?:the|y?our|my|an?) [^,]*wrote", line):
        return True
    is_only_greeted = start < 8 and len("".join(lines[:start]).split()) < 5
    return is_only_greeted and not re.search(r"\d:\d\d", line)


def _header_block(lines: list[str], start: int) -> int:
    """Where a quoted mail's headers end, if they start here. An itinerary's From and To are not."""
    if not (":" in (first := lines[start][:40]) or "：" in first) or not _HEADER.match(first):
        return 0
    kinds, end, text = set(), start, ""
    for index in range(start, min(start + 14, len(lines))):
        if header := _HEADER.match(lines[index][:40]):
            kinds.add(header.lastgroup)
            end, text = index + 1, text + lines[index]
        elif index - end >= 1:
            break
    ruled = any(
        _RULE.fullmatch(line[:200]) and re.search(r"(?i)essage|^\s*-{5}\w[\w ]+-{5}\s*$", line)
        for line in lines[max(start - 2, 0) : start]
    )
    is_mail = {"date", "subject"} <= kinds or ("@" in text and bool({"date", "subject"} & kinds))
    return end if "sender" in kinds and (is_mail or ruled) else 0


def _any_header_block(lines: list[str], start: int) -> int:
    """The same by its shape alone, for a language that is not listed."""
    block = list(takewhile(_ANY_HEADER.match, (line[:300] for line in lines[start : start + 7])))
    is_mail = len(block) > 3 and _ANY_SENDER.search(block[0]) and _ANY_SENT.search(block[1])
    return start + len(block) if is_mail else 0
