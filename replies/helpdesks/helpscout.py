"""Help Scout: a conversation's threads, as its messages are called.

https://developer.helpscout.com/mailbox-api/endpoints/conversations/threads/list/
"""

from policylab.replies.dates import read_moment
from policylab.replies.helpdesks.desk import Desk, Record, full_name, keyed, text, voice
from policylab.replies.parts import BOT, DRAFT, INTERNAL, NOBODY, Said
from policylab.scorer.conversation import AGENT, CUSTOMER, MACHINE, NOTE

# A chat's lines and a message can be either side's. A call is what an agent noted of it.
_TYPES = {
    **dict.fromkeys(("message", "reply", "chat", "beaconchat")),
    **dict.fromkeys(("forwardchild", "forwardparent"), INTERNAL),
    "customer": CUSTOMER,
    "note": NOTE,
    "phone": NOTE,
    "lineitem": MACHINE,
}
_CREATORS = {"user": AGENT, "team": AGENT, "customer": CUSTOMER}


class HelpScout(Desk):
    format = "Help Scout threads"
    newest_first = True

    def take(self, record: Record, around: Record, source: str, listing: int) -> bool:
        creator = keyed(record.get("createdby"))
        is_a_conversation = not record.keys().isdisjoint(("threads", "number", "mailboxid"))
        if "type" not in creator or text(record.get("type")) not in _TYPES or is_a_conversation:
            return False
        customers = (record.get("customer"), around.get("primarycustomer"), around.get("customer"))
        said = Said(
            voice(_role(record, creator), creator),
            text(record.get("body")),
            source,
            read_moment(record.get("createdat")),
            facts=self.facts(around),
            customers=[full_name(keyed(each)) for each in customers],
        )
        self.add(
            record.get("conversationid") or around.get("number") or around.get("id"),
            listing,
            [said],
        )
        return True


def _role(thread: Record, creator: Record) -> str:
    role = _TYPES[text(thread["type"])] or _CREATORS.get(text(creator["type"]))
    if role is None:
        return BOT if creator["type"] else NOBODY
    if role == AGENT and (
        thread.get("state", "published") != "published" or thread.get("scheduled")
    ):
        return NOTE if thread.get("state") == "hidden" else DRAFT
    return BOT if role == AGENT and keyed(thread.get("source")).get("type") == "workflows" else role
