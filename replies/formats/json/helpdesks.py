"""Help desks' exports, each read as its published API reference has it. Zendesk's is in zendesk.py."""

from email.utils import parseaddr

from policylab.replies.columns.headings import is_a_program
from policylab.replies.formats.json.paging import page_of
from policylab.replies.formats.json.reader import ExportReader, Place, fields_of
from policylab.replies.formats.json.values import Record, sender_of
from policylab.replies.messages import FIELD, HTML, Message, Role, Sender

_FORWARDED = 8  # The `source` of an entry in Freshdesk.
_PLAIN = ("strippedtext", "bodytext")  # In Gorgias, the first has no quoted mail.
# In Help Scout, a chat's lines and a message can be either side's. A call is a note.
_HELPSCOUT_TYPES: dict[str, Role | None] = {
    **dict.fromkeys(("message", "reply", "chat", "beaconchat")),
    **dict.fromkeys(("forwardchild", "forwardparent"), Role.INTERNAL),
    **dict.fromkeys(("note", "phone"), Role.NOTE),
    "customer": Role.CUSTOMER,
    "lineitem": Role.MACHINE,
}
_HELPSCOUT_CREATORS = {
    "user": Role.AGENT,
    "team": Role.AGENT,
    "customer": Role.CUSTOMER,
    "": Role.NOBODY,
}
_INTERCOM_AUTHORS = {
    **dict.fromkeys(("admin", "team"), Role.AGENT),
    **dict.fromkeys(("user", "lead", "contact"), Role.CUSTOMER),
    "bot": Role.BOT,
}
_SENT_BY_A_PROGRAM = ("automated", "campaigns_initiated", "operator_initiated")


class Freshdesk(ExportReader):
    """A ticket's conversations. https://developers.freshdesk.com/api/#conversations"""

    format = "Freshdesk conversations"
    cues = ("incoming",)

    def take(self, record: Record, place: Place) -> bool:
        if not record.has_any("body", "bodytext"):
            return False
        ticket = place.ticket
        key = record.text("ticketid") or ticket.text("id") or place.listing
        # The message that opened the ticket is kept apart.
        if key not in self.threads and (opening := ticket.text("descriptiontext")):
            self.add(key, [Message(Sender(Role.CUSTOMER), opening, "", ticket.date("createdat"))])
        name, address = parseaddr(record.text("fromemail")[:500])
        message = Message(
            sender_of(_freshdesk_role(record), record.text("userid"), address, name),
            record.text("body", "bodytext"),  # The latter runs paragraphs and quoted mail together.
            place.source,
            record.date("createdat"),
            HTML if record.text("body") else FIELD,
            fields_of(ticket, record),
            customers=[ticket.record("requester").full_name()],
        )
        return self.add(key, [message])


def _freshdesk_role(entry: Record) -> Role:
    if entry.says("private"):
        return Role.NOTE
    if entry.says("incoming"):
        return Role.CUSTOMER
    if entry.get("source") == _FORWARDED:
        return Role.INTERNAL
    return Role.BOT if entry.says("autoresponse") or entry.get("automationid") else Role.AGENT


class Front(ExportReader):
    """Messages, and teammates' comments beside them. https://dev.frontapp.com/reference/messages"""

    format = "Front messages"
    cues, newest_first = ("isinbound", "postedat"), True

    def take(self, record: Record, place: Place) -> bool:
        is_a_comment = "postedat" in record and record.text("id").startswith("com_")
        is_marked = record.has_any("draftmode", "isdraft", "blurb", "recipients")
        is_a_message = "isinbound" in record and (is_marked or "results" in place.around)
        if not (is_a_comment or is_a_message):
            return False
        role = Role.NOTE if is_a_comment else _front_role(record)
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


def _front_role(message: Record) -> Role:
    if message.says("isinbound"):
        return Role.CUSTOMER
    if message.get("draftmode") or message.says("isdraft") or message.get("errortype"):
        return Role.DRAFT
    # A message that a rule or an integration sent may have no author at all.
    is_a_persons = message.text("author.type") in ("", "user", "teammate") and message.get("author")
    return Role.AGENT if is_a_persons else Role.BOT


class Gorgias(ExportReader):
    """A ticket's messages. https://developers.gorgias.com/reference/the-ticketmessage-object"""

    format = "Gorgias messages"
    cues = ("fromagent",)

    def take(self, record: Record, place: Place) -> bool:
        if not record.has_any(*_PLAIN, "bodyhtml"):
            return False
        role, ticket = _gorgias_role(record), place.ticket
        receiver = record.record("receiver") if role == Role.AGENT else Record()
        message = Message(
            record.record("sender").sender(role),
            record.text(*_PLAIN, "strippedhtml", "bodyhtml"),
            place.source,
            record.date("createddatetime", "sentdatetime"),
            FIELD if record.text(*_PLAIN) else HTML,
            fields_of(ticket),
            customers=[(ticket.record("customer") or receiver).full_name()],
        )
        return self.add(record.text("ticketid") or ticket.text("id") or place.listing, [message])


def _gorgias_role(message: Record) -> Role:
    channels = message.get("channel"), message.at("source.type")
    if message.get("public") is False or "internal-note" in channels:
        return Role.NOTE
    if not message.says("fromagent"):
        return Role.CUSTOMER
    if message.get("faileddatetime") or message.get("deleteddatetime"):
        return Role.DRAFT
    is_automatic = message.get("ruleid") or message.get("via") == "rule"
    return Role.BOT if is_automatic or is_a_program(message.text("sender.name")) else Role.AGENT


class HelpScout(ExportReader):
    """https://developer.helpscout.com/mailbox-api/endpoints/conversations/threads/list/"""

    format = "Help Scout threads"
    cues, newest_first = ("createdby",), True

    def take(self, record: Record, place: Place) -> bool:
        creator, around = record.record("createdby"), place.around
        is_a_thread = "type" in creator and record.text("type") in _HELPSCOUT_TYPES
        if not is_a_thread or record.has_any("threads", "number", "mailboxid"):
            return False
        customers = (record.get("customer"), around.get("primarycustomer"), around.get("customer"))
        message = Message(
            creator.sender(_helpscout_role(record)),
            record.text("body"),
            place.source,
            record.date("createdat"),
            facts=fields_of(around),
            customers=[Record(each).full_name() for each in customers],
        )
        ticket = record.text("conversationid") or around.text("number", "id")
        return self.add(ticket or place.listing, [message])


def _helpscout_role(thread: Record) -> Role:
    role = _HELPSCOUT_TYPES[thread.text("type")] or _HELPSCOUT_CREATORS.get(
        thread.text("createdby.type"), Role.BOT
    )
    if role != Role.AGENT:
        return role
    if thread.get("state", "published") != "published" or thread.get("scheduled"):
        return Role.NOTE if thread.get("state") == "hidden" else Role.DRAFT
    return Role.BOT if thread.at("source.type") == "workflows" else role


class Intercom(ExportReader):
    """Conversations and tickets, with their parts. https://github.com/intercom/Intercom-OpenAPI"""

    format = "Intercom conversations"
    cues = ("parttype", "conversationparts", "ticketparts", "ticketattributes", "source")

    def take(self, record: Record, place: Place) -> bool:
        if "parttype" in record and "author" in record:  # The parts alone.
            ticket = record.text("conversationid") or place.listing
            return self.add(ticket, [_intercom_message(record, place.source)])
        key = "ticketparts" if "ticketparts" in record else "conversationparts"
        opening = record.record("source")
        is_listed = record.get("type") == "conversation" and "author" in opening
        is_bare = record.get("type") == "ticket" and "ticketattributes" in record
        if not (key in record or is_listed or is_bare):
            return False
        if record.get(key) is None:  # As in a list of conversations, or the results of a search.
            message = _intercom_message(opening, place.source)._replace(sender=Sender(Role.LISTED))
            return self.add(record.text("id") or place.listing, [message])
        parts = record.records(f"{key}.{key}") or record.records(key)
        if page := page_of(record.record(key), place.source, record.text("id")):
            self.pages.append(page)
        if "body" in opening:
            parts.insert(0, Record({"createdat": record.get("createdat")}, opening))
        names = [each.full_name() for each in record.records("contacts.contacts")]
        facts, messages = fields_of(record), []
        for number, part in enumerate(parts, 1):
            message = _intercom_message(part, f"{place.source}, turn {number}")
            messages.append(message._replace(facts=facts, customers=names))
        return self.add(record.text("id") or -1 - len(self.threads), messages)


def _intercom_message(part: Record, source: str) -> Message:
    author, body = part.record("author"), part.text("body")
    role = _INTERCOM_AUTHORS.get(author.text("type"), Role.NOBODY)
    is_by_ai = author.says("fromaiagent", "isaianswer")
    if "note" in part.text("parttype") or "summary" in part.text("parttype"):
        role = Role.NOTE
    elif part.says("redacted"):
        role = Role.NOTICE
    elif not body and part.get("parttype") not in (None, "comment"):
        role = Role.MACHINE
    elif role != Role.CUSTOMER and (is_by_ai or part.text("deliveredas") in _SENT_BY_A_PROGRAM):
        role = Role.BOT
    sender = author.sender(role)._replace(word="bot" if author.get("type") == "bot" else "")
    return Message(sender, body, source, part.date("createdat"), HTML)
