"""Telling a mail's new text from the mail that it quotes."""

import re
from collections.abc import Iterator

from policylab.replies.records import AGENT, CUSTOMER, Reading, Turn

_WROTE = (
    r"wrote|writes|a écrit|schrieb[^:]{0,200}|escribió|escreveu|ha scritto|schreef[^:]{0,200}"
    r"|skrev[^:]{0,200}|napisał(?:\(a\)|a)?|написал(?:\(а\)|а)?|写道"
)
_ATTRIBUTION_END = re.compile(rf"(?:{_WROTE}) ?[:：]\s*$|@\S+> ?:\s*$", re.IGNORECASE)
_ATTRIBUTION_START = re.compile(
    r"\W*(?:(?:On|Le|Am|El|Em|Il|Op|Den|W dniu)\b.*\d|\d+[./-]\d+[./-]\d)"
)
_HEADER = re.compile(
    r"[\s*]*(?:(?P<sender>From|Von|De|Van|Da)|(?P<date>Sent|Date|Gesendet|Datum|Envoyé|Enviado)"
    r"|(?P<subject>Subject|Betreff|Objet|Asunto)|To|Cc|An|À|Para|Reply-To) ?:",
    re.IGNORECASE,
)
_RULE = re.compile(r"\s*(?:[-_=]{5,}[\w ]*[-_=]*|Begin forwarded message:)\s*", re.IGNORECASE)
_SENT_FROM = re.compile(
    r"\n\s*(?:Sent from my (?:iPhone|iPad|Android|BlackBerry|Galaxy|Samsung|phone|mobile)[\w ]{0,25}"
    r"|Get Outlook for (?:iOS|Android))\.?\s*$"
)
_MAY_QUOTE = re.compile(r":(?:[ \t]*(?:[\r\n]|$)|(?<=From:)|(?<=V[ao]n:)|(?<=D[ae]:)|(?<= :))")


def agent_turns(text: str, source: str, reading: Reading, is_mail: bool = False) -> Iterator[Turn]:
    """The agent's new text, after the text that it quotes, which is taken as the customer's."""
    new, quoted = split_quotes(text, is_mail)
    if quoted:
        reading.left_out["quoted mail"] += 1
        yield Turn(CUSTOMER, split_quotes(quoted, is_mail=True)[0], "")
    yield Turn(AGENT, new, source)


def split_quotes(text: str, is_mail: bool) -> tuple[str, str]:
    """The new text, and the quoted text with one level of its marks taken off.

    Outside a mail, a ">" line is a quote only below a line that says who wrote it.
    """
    from_a_phone = "Sent from" in text or "Get Outlook" in text
    if not (is_mail or from_a_phone or (":" in text and _MAY_QUOTE.search(text))):
        return text.strip(), ""
    lines = text.splitlines(keepends=True)
    new: list[str] = []
    quoted: list[str] = []
    index, marks_quote = 0, is_mail
    while index < len(lines):
        line = lines[index]
        if marks_quote and line.lstrip().startswith(">"):
            quoted.append(re.sub(r"^\s*> ?", "", line))
        elif end := _attribution(lines, index):
            rest = next((each for each in lines[end : end + 20] if each.strip()), "")
            if not rest.lstrip().startswith(">"):
                quoted += lines[end:]
                break
            index, marks_quote = end - 1, True
        elif end := _header_block(lines, index):
            while new and (not new[-1].strip() or _RULE.fullmatch(new[-1])):
                new.pop()
            quoted += [re.sub(r"^> ?", "", each) for each in lines[end:]] or [line]
            break
        elif quoted and line.rstrip() == "--":
            break  # A signature below the quote.
        else:
            new.append(line)
        index += 1
    kept = "".join(new).strip()
    tail = _SENT_FROM.search(kept, max(len(kept) - 100, 0))
    return kept[: tail.start()].strip() if tail else kept, "".join(quoted).strip()


def _attribution(lines: list[str], start: int) -> int:
    """Where "On 3 March, Sam wrote:" ends, if it starts here. It may be wrapped over three lines."""
    if len(lines[start]) > 400:
        return 0
    if not _ATTRIBUTION_START.match(lines[start]):
        marked = any(line.startswith(">") for line in lines[start + 1 : start + 3])
        return start + 1 if marked and _ATTRIBUTION_END.search(lines[start]) else 0
    for end in range(start + 1, start + 4):
        joined = " ".join(line[:400].strip() for line in lines[start:end])
        if end > start + 1 and _ATTRIBUTION_START.match(lines[min(end, len(lines)) - 1][:400]):
            return 0
        if _ATTRIBUTION_END.search(joined):
            # "On 3 March you wrote:" is the agent speaking. A mail program gives a time or address.
            stamped = re.search(r"@|\d:\d\d|\b\d{4}\b", joined)
            return end if stamped and not re.search(r"\b(?:you|we|I) wrote", joined) else 0
    return 0


def _header_block(lines: list[str], start: int) -> int:
    """Where a quoted mail's headers end, if they start here. An itinerary's From and To are not."""
    if not _HEADER.match(lines[start][:40]):
        return 0
    kinds, end, text = set(), start, ""
    for index in range(start, min(start + 14, len(lines))):
        if header := _HEADER.match(lines[index][:40]):
            kinds.add(header.lastgroup)
            end, text = index + 1, text + lines[index]
        elif index - end >= 1:
            break
    ruled = any(
        _RULE.fullmatch(line[:200]) and "essage" in line
        for line in lines[max(start - 2, 0) : start]
    )
    is_mail = {"date", "subject"} <= kinds or ("@" in text and bool({"date", "subject"} & kinds))
    return end if "sender" in kinds and (is_mail or ruled) else 0
