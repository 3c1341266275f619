"""Gorgias: a ticket's messages. https://developers.gorgias.com/reference/the-ticketmessage-object"""

from policylab.replies.columns.headings import is_a_program
from policylab.replies.formats.json.reader import ExportReader, Place, fields_of
from policylab.replies.formats.json.record import Record
from policylab.replies.messages import FIELD, HTML, Message, Role

_PLAIN = ("strippedtext", "bodytext")  # The first has no quoted mail.


class Gorgias(ExportReader):
    format = "Gorgias messages"
    cues = ("fromagent",)

    def take(self, record: Record, place: Place) -> bool:
        if not record.has_any(*_PLAIN, "bodyhtml"):
            return False
        role, ticket = _role(record), place.around.record("ticket") or place.around
        customer = ticket.record("customer") or record.record(
            "receiver" if role == Role.AGENT else ""
        )
        message = Message(
            record.record("sender").sender(role),
            record.text(*_PLAIN, "strippedhtml", "bodyhtml"),
            place.source,
            record.date("createddatetime", "sentdatetime"),
            FIELD if record.text(*_PLAIN) else HTML,
            fields_of(ticket),
            customers=[customer.full_name()],
        )
        return self.add(record.text("ticketid") or ticket.text("id") or place.listing, [message])


def _role(message: Record) -> Role:
    if message.get("public") is False or "internal-note" in map(
        message.at, ("channel", "source.type")
    ):
        return Role.NOTE
    if not message.says("fromagent"):
        return Role.CUSTOMER
    if message.get("faileddatetime") or message.get("deleteddatetime"):
        return Role.DRAFT
    is_automatic = message.get("ruleid") or message.get("via") == "rule"
    return Role.BOT if is_automatic or is_a_program(message.text("sender.name")) else Role.AGENT
