"""Freshdesk: a ticket's conversations. https://developers.freshdesk.com/api/#conversations"""

from email.utils import parseaddr

from policylab.replies.formats.json.reader import ExportReader, Place, fields_of
from policylab.replies.formats.json.record import Record, sender_of
from policylab.replies.messages import FIELD, HTML, Message, Role, Sender

_FORWARDED = 8  # An entry's `source`.


class Freshdesk(ExportReader):
    format = "Freshdesk conversations"
    cues = ("incoming",)

    def take(self, record: Record, place: Place) -> bool:
        if not record.has_any("body", "bodytext"):
            return False
        ticket = place.around.record("ticket") or place.around
        key = record.text("ticketid") or ticket.text("id") or place.listing
        # The message that opened the ticket is kept apart.
        if key not in self.threads and (opening := ticket.text("descriptiontext")):
            self.add(key, [Message(Sender(Role.CUSTOMER), opening, "", ticket.date("createdat"))])
        name, address = parseaddr(record.text("fromemail")[:500])
        message = Message(
            sender_of(_role(record), record.text("userid"), address, name),
            record.text("body", "bodytext"),  # The latter runs paragraphs and quoted mail together.
            place.source,
            record.date("createdat"),
            HTML if record.text("body") else FIELD,
            fields_of(ticket, record),
            customers=[ticket.record("requester").full_name()],
        )
        return self.add(key, [message])


def _role(entry: Record) -> Role:
    if entry.says("private"):
        return Role.NOTE
    if entry.says("incoming"):
        return Role.CUSTOMER
    if entry.get("source") == _FORWARDED:
        return Role.INTERNAL
    return Role.BOT if entry.says("autoresponse") or entry.get("automationid") else Role.AGENT
