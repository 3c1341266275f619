"""Mail: one message in an .eml file, or many in an mbox."""

import email
import email.policy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from email.errors import MessageError
from email.utils import parseaddr

from policylab.replies.quotes import agent_turns, split_quotes
from policylab.replies.records import CUSTOMER, AmbiguousError, Conversation, Reading, Turn, hint
from policylab.replies.texts import decode, html_text
from policylab.scorer.errors import InputError

_MBOX_LINE = re.compile(rb"^From \S+ .*\d\d:\d\d.*\n", re.MULTILINE)


@dataclass(frozen=True)
class _Mail:
    source: str
    sender: str
    identity: str
    answers: str
    body: str


def read_eml(data: bytes, file: str, reading: Reading) -> Iterator[Conversation]:
    """Its sender is taken for the agent, unless the user has named agents' addresses."""
    mail = _parse(data, file)
    if any("@" in pick for pick in reading.agents) and not reading.is_agent(mail.sender):
        yield Conversation([Turn(CUSTOMER, mail.body, file)])
    else:
        yield Conversation(list(agent_turns(mail.body, file, reading, is_mail=True)))


def read_mbox(data: bytes, file: str, reading: Reading) -> Iterator[Conversation]:
    mails = []
    for number, piece in enumerate(filter(bytes.strip, _MBOX_LINE.split(data)), 1):
        try:
            mails.append(
                _parse(re.sub(rb"(?m)^>(>*From )", rb"\1", piece), f"{file}, mail {number}")
            )
        except InputError as error:
            reading.problem(error)
    senders = {mail.sender: hint(mail.body) for mail in reversed(mails)}
    agents = set(filter(reading.is_agent, senders)) or set(senders)
    if len(agents) > 1 and not any(map(reading.is_agent, senders)):
        raise AmbiguousError(file, "agent", dict(sorted(senders.items())[:40]))
    asked = {mail.identity: mail for mail in mails if mail.identity and mail.sender not in agents}
    for mail in mails:
        if mail.sender not in agents:
            yield Conversation([Turn(CUSTOMER, mail.body, mail.source)])
            continue
        turns = list(agent_turns(mail.body, mail.source, reading, is_mail=True))
        if question := asked.get(mail.answers):
            turns[:-1] = [Turn(CUSTOMER, split_quotes(question.body, is_mail=True)[0], "")]
        yield Conversation(turns)


def _parse(data: bytes, source: str) -> _Mail:
    try:
        message = email.message_from_bytes(
            data.removeprefix(b"\xef\xbb\xbf"), policy=email.policy.default
        )
        part = message.get_body(("plain", "html"))
        if part is not None and part.get_content_charset():
            body = str(part.get_content())
        elif part is not None and isinstance(payload := part.get_payload(decode=True), bytes):
            body = decode(payload, source)
        else:
            raise InputError(f"{source}: the mail has no text or HTML part.")
        headers = {name.lower(): str(value).strip() for name, value in message.raw_items()}
    except InputError:
        raise
    except (MessageError, LookupError, RecursionError, ValueError, AttributeError) as error:
        raise InputError(f"{source}: cannot read this as a mail ({error}).") from None
    if part.get_content_subtype() == "html":
        body = html_text(body, source)
    sender = parseaddr(headers.get("from", "")[:1000])[1].lower() or "unknown"
    return _Mail(
        source, sender, headers.get("message-id", ""), headers.get("in-reply-to", ""), body
    )
