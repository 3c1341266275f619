"""Help Scout: a conversation's threads, as its messages are called.

https://developer.helpscout.com/mailbox-api/endpoints/conversations/threads/list/
"""

from policylab.replies.formats.json.reader import ExportReader, Place, fields_of
from policylab.replies.formats.json.record import Record
from policylab.replies.messages import Message, Role

# A chat's lines and a message can be either side's. A call is what an agent noted of it.
_TYPES: dict[str, Role | None] = {
    **dict.fromkeys(("message", "reply", "chat", "beaconchat")),
    **dict.fromkeys(("forwardchild", "forwardparent"), Role.INTERNAL),
    **dict.fromkeys(("note", "phone"), Role.NOTE),
    "customer": Role.CUSTOMER,
    "lineitem": Role.MACHINE,
}
_CREATORS = {"user": Role.AGENT, "team": Role.AGENT, "customer": Role.CUSTOMER, "": Role.NOBODY}


class HelpScout(ExportReader):
    format = "Help Scout threads"
    cues, newest_first = ("createdby",), True

    def take(self, record: Record, place: Place) -> bool:
        creator, around = record.record("createdby"), place.around
        is_a_thread = "type" in creator and record.text("type") in _TYPES
        if not is_a_thread or record.has_any("threads", "number", "mailboxid"):
            return False
        customers = (record.get("customer"), around.get("primarycustomer"), around.get("customer"))
        message = Message(
            creator.sender(_role(record)),
            record.text("body"),
            place.source,
            record.date("createdat"),
            facts=fields_of(around),
            customers=[Record(each).full_name() for each in customers],
        )
        ticket = record.text("conversationid") or around.text("number", "id")
        return self.add(ticket or place.listing, [message])


def _role(thread: Record) -> Role:
    role = _TYPES[thread.text("type")] or _CREATORS.get(thread.text("createdby.type"), Role.BOT)
    if role != Role.AGENT:
        return role
    if thread.get("state", "published") != "published" or thread.get("scheduled"):
        return Role.NOTE if thread.get("state") == "hidden" else Role.DRAFT
    return Role.BOT if thread.at("source.type") == "workflows" else role
