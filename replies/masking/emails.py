"""Finding email addresses and @handles. Each search starts from an @, so long text costs little."""

from collections.abc import Iterator

from policylab.replies.masking.text.plain import Detail
from policylab.scorer.language.lazy import lazy

LONGEST_MAILBOX = 128

_LABEL = r"[^\W_][\w-]{0,62}"
_DOT = r"(?:\.| ?[(\[{] ?dot ?[)\]}] ?| dot )"
_PROVIDER = r"(?:gmail|googlemail|hotmail|outlook|yahoo|icloud|aol|gmx|proton(?:mail)?)"
_FROM_THE_AT = lazy(
    rf"(?i)@(?:{_LABEL}(?:{_DOT}{_LABEL}){{0,8}}{_DOT}[^\W\d_][\w-]{{1,62}}|\d{{0,9}}[^\W\d]\w{{0,62}})"
    rf"|(?: ?[(\[{{] ?at ?[)\]}}] ?| ?@[ \n])(?:{_LABEL}{_DOT}){{1,8}}[^\W\d_]{{2,24}}"
    rf"| at {_LABEL}(?: dot {_LABEL}){{0,3}} dot (?:com|org|net|edu|gov|[a-z][a-z])\b"
    rf"| (?:at |@){_PROVIDER}(?:\.[a-z]{{2,3}}){{1,2}}\b"
)
_MAILBOX_BACKWARDS = lazy(r"(?i)(?:[\w.+'-]| tod | ?[)\]]tod[(\[] ?)*(?:\w|[+-])")
_HANDLE = lazy(r"@(?!\d+(?:[ap]m|h|st|nd|rd|th)?\b)\w{2,64}(?:[.-]\w{1,64}){0,8}")
# A mailbox that is no word makes an address of a bare "at".
_BARE_AT = lazy(
    r"(?i)(?<![\w.+-])[a-z]{1,30}(?:[._]\w{2,30}|\d{1,6}){1,3}"
    r" at [a-z][\w-]{1,40}(?:\.[a-z]{2,12}){1,3}\b(?!/)"
)
_PROFILE = lazy(
    r"(?:\b(?:(?:instagram|facebook|fb|twitter|x|tiktok|github|venmo|snapchat)\.com|linkedin\.com/in"
    r"|(?:t|m|paypal|revolut|monzo)\.me)/|(?<![\w/])u/)(?P<name>\w[\w.-]{1,60}\w)"
    r"|(?<![\w$])\$(?![A-Z_]+\b)[A-Za-z]\w{3,30}"
    r"|\b[A-Za-z][\w.]{2,30}(?<!(?i:order|claim))(?<!(?i:case|item))"
    r"(?<!(?i:ticket))(?<!(?i:invoice))(?<!(?i:ref))#\d{4}\b"
)
_MAY_HOLD_A_PROFILE = lazy(r"[/$][^\W\d]|#(?<=\w#)")
_SPELLED_OUT = lazy(rf"[(\[{{] ?at ?[)\]}}]| dot | at {_PROVIDER}")


def find_emails(text: str) -> Iterator[Detail]:
    """And handles: a profile's address, a $cashtag, or a name#1234."""
    yield from _around_an_at(text)
    if " at " in text:
        yield from (Detail(*match.span(), "email") for match in _BARE_AT.finditer(text))
    if _MAY_HOLD_A_PROFILE.search(text):
        for match in _PROFILE.finditer(text):
            yield Detail(*match.span(match.lastgroup or 0), "handle")


def _around_an_at(text: str) -> Iterator[Detail]:
    if not ("@" in text or _SPELLED_OUT.search(text.lower())):
        return
    done = 0
    for domain in _FROM_THE_AT.finditer(text):
        at = domain.start()
        if at < done:
            continue
        before = text[max(done, at - LONGEST_MAILBOX) : at]
        if mailbox := _MAILBOX_BACKWARDS.match(before[::-1]):
            yield Detail(at - mailbox.end(), done := domain.end(), "email")
        elif handle := _HANDLE.match(text, at):
            yield Detail(at, done := handle.end(), "handle")
