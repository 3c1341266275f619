"""Front: messages, and teammates' comments beside them. https://dev.frontapp.com/reference/messages"""

from policylab.replies.formats.json.reader import ExportReader, Place, fields_of
from policylab.replies.formats.json.record import Record, sender_of
from policylab.replies.messages import Message, Role


class Front(ExportReader):
    format = "Front messages"
    cues, newest_first = ("isinbound", "postedat"), True

    def take(self, record: Record, place: Place) -> bool:
        is_a_comment = "postedat" in record and record.text("id").startswith("com_")
        if not (is_a_comment or _is_a_message(record, place.around)):
            return False
        role = Role.NOTE if is_a_comment else _role(record)
        side = "from" if role == Role.CUSTOMER else "to"
        theirs = (each for each in record.records("recipients") if each.get("role") == side)
        names = [each.text(key) for each in theirs for key in ("name", "handle")]
        author = record.record("author").sender(role)
        message = Message(
            sender_of(role, *names) if names and role == Role.CUSTOMER else author,
            record.text("text", "body"),
            place.source,
            record.date("createdat", "postedat"),
            facts=fields_of(place.around),
            customers=names,
        )
        ticket = record.text("links.related.conversation").rpartition("/")[2]
        return self.add(ticket or place.around.text("id") or place.listing, [message])


def _is_a_message(record: Record, around: Record) -> bool:
    marks = ("draftmode", "isdraft", "blurb", "recipients")
    return "isinbound" in record and ("results" in around or record.has_any(*marks))


def _role(message: Record) -> Role:
    if message.says("isinbound"):
        return Role.CUSTOMER
    if message.get("draftmode") or message.says("isdraft") or message.get("errortype"):
        return Role.DRAFT
    # A message that a rule or an integration sent may have no author at all.
    is_a_persons = message.text("author.type") in ("", "user", "teammate") and message.get("author")
    return Role.AGENT if is_a_persons else Role.BOT
