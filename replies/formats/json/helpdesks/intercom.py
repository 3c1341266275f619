"""Intercom: conversations and tickets, with their parts. https://github.com/intercom/Intercom-OpenAPI"""

from policylab.replies.formats.json.paging import page_of
from policylab.replies.formats.json.reader import ExportReader, Place, fields_of
from policylab.replies.formats.json.record import Record
from policylab.replies.messages import HTML, Message, Role, Sender

_AUTHORS = {
    **dict.fromkeys(("admin", "team"), Role.AGENT),
    **dict.fromkeys(("user", "lead", "contact"), Role.CUSTOMER),
    "bot": Role.BOT,
}
_SENT_BY_A_PROGRAM = ("automated", "campaigns_initiated", "operator_initiated")


class Intercom(ExportReader):
    format = "Intercom conversations"
    cues = ("parttype", "conversationparts", "ticketparts", "ticketattributes", "source")

    def take(self, record: Record, place: Place) -> bool:
        if "parttype" in record and "author" in record:  # The parts alone.
            ticket = record.text("conversationid") or place.listing
            return self.add(ticket, [_message(record, place.source)])
        key = "ticketparts" if "ticketparts" in record else "conversationparts"
        opening = record.record("source")
        is_listed = record.get("type") == "conversation" and "author" in opening
        if key not in record and not is_listed and not _is_a_bare_ticket(record):
            return False
        if record.get(key) is None:  # As in a list of conversations, or the results of a search.
            message = _message(opening, place.source)._replace(sender=Sender(Role.LISTED))
            return self.add(record.text("id") or place.listing, [message])
        parts = record.records(f"{key}.{key}") or record.records(key)
        if page := page_of(record.record(key), place.source, record.text("id")):
            self.pages.append(page)
        if "body" in opening:
            parts.insert(0, Record({"createdat": record.get("createdat")}, opening))
        facts, names = (
            fields_of(record),
            [*map(Record.full_name, record.records("contacts.contacts"))],
        )
        messages = (
            _message(part, f"{place.source}, turn {number}")._replace(facts=facts, customers=names)
            for number, part in enumerate(parts, 1)
        )
        return self.add(record.text("id") or -1 - len(self.threads), messages)


def _is_a_bare_ticket(record: Record) -> bool:
    return record.get("type") == "ticket" and "ticketattributes" in record


def _message(part: Record, source: str) -> Message:
    author, body = part.record("author"), part.text("body")
    role = _AUTHORS.get(author.text("type"), Role.NOBODY)
    is_automatic = (
        author.says("fromaiagent", "isaianswer") or part.text("deliveredas") in _SENT_BY_A_PROGRAM
    )
    if "note" in part.text("parttype") or "summary" in part.text("parttype"):
        role = Role.NOTE
    elif part.says("redacted"):
        role = Role.NOTICE
    elif not body and part.get("parttype") not in (None, "comment"):
        role = Role.MACHINE
    elif role != Role.CUSTOMER and is_automatic:
        role = Role.BOT
    sender = author.sender(role)._replace(word="bot" if author.get("type") == "bot" else "")
    return Message(sender, body, source, part.date("createdat"), HTML)
