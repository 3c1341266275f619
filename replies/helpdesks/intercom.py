"""Intercom: conversations and tickets, with their parts.

https://github.com/intercom/Intercom-OpenAPI
"""

from itertools import count

from policylab.replies.dates import read_moment
from policylab.replies.helpdesks.desk import Desk, Record, full_name, keyed, listed, text, voice
from policylab.replies.parts import BOT, HTML, NOBODY, Said
from policylab.scorer.conversation import AGENT, CUSTOMER, MACHINE, NOTE
from policylab.scorer.facts import FactBook

_AUTHORS = {
    **dict.fromkeys(("admin", "team"), AGENT),
    **dict.fromkeys(("user", "lead", "contact"), CUSTOMER),
    "bot": BOT,
}
_SENT_BY_A_PROGRAM = ("automated", "campaigns_initiated", "operator_initiated")


class Intercom(Desk):
    format = "Intercom conversations"

    def __init__(self, facts: FactBook) -> None:
        super().__init__(facts)
        self._unnamed = count(-1, -1)

    def take(self, record: Record, around: Record, source: str, listing: int) -> bool:
        if "parttype" in record and "author" in record:  # The parts alone.
            self.add(record.get("conversationid"), listing, [_said(record, source)])
            return True
        key = next((key for key in ("conversationparts", "ticketparts") if key in record), "")
        opening = keyed(record.get("source"))
        if not key and not (record.get("type") == "conversation" and "author" in opening):
            return False
        parts = listed(keyed(record.get(key)).get(key, record.get(key)))
        if "body" in opening:
            parts.insert(0, {"createdat": record.get("createdat")} | opening)
        contacts = listed(keyed(record.get("contacts")).get("contacts"))
        about = {"facts": self.facts(record), "customers": list(map(full_name, contacts))}
        said = (_said(part, f"{source}, turn {n}", about) for n, part in enumerate(parts, 1))
        self.add(record.get("id"), next(self._unnamed), said)
        return True


def _said(part: Record, source: str, about: Record | None = None) -> Said:
    author, body = keyed(part.get("author")), text(part.get("body"))
    role = _AUTHORS.get(text(author.get("type")), NOBODY)
    if "note" in text(part.get("parttype")):
        role = NOTE
    elif not body and part.get("parttype") not in (None, "comment"):
        role = MACHINE
    elif role != CUSTOMER and (
        author.get("fromaiagent")
        or author.get("isaianswer")
        or part.get("deliveredas") in _SENT_BY_A_PROGRAM
    ):
        role = BOT
    date = read_moment(part.get("createdat"))
    speaker = voice(role, author)._replace(word="bot" if author.get("type") == "bot" else "")
    return Said(speaker, body, source, date, HTML, **(about or {}))
