"""Freshdesk: a ticket's conversations.

https://developers.freshdesk.com/api/#conversations
"""

from email.utils import parseaddr

from policylab.replies.dates import read_moment
from policylab.replies.headings import truth
from policylab.replies.helpdesks.desk import Desk, Record, full_name, keyed, text
from policylab.replies.parts import BOT, FIELD, HTML, INTERNAL, Said, Voice
from policylab.scorer.conversation import AGENT, CUSTOMER, NOTE

_FORWARDED = 8  # An entry's `source`.


class Freshdesk(Desk):
    format = "Freshdesk conversations"

    def take(self, record: Record, around: Record, source: str, listing: int) -> bool:
        if "incoming" not in record or record.keys().isdisjoint(("body", "bodytext")):
            return False
        ticket = keyed(around.get("ticket")) or around
        identity = text(record.get("ticketid") or ticket.get("id"))
        if (identity or listing) not in self.threads and (
            opening := text(ticket.get("descriptiontext"))
        ):
            # The message that opened the ticket is kept apart.
            said = Said(Voice(CUSTOMER), opening, "", read_moment(ticket.get("createdat")))
            self.add(identity, listing, [said])
        name, address = parseaddr(text(record.get("fromemail"))[:500])
        who, *aliases = list(filter(None, (text(record.get("userid")), address, name))) or [""]
        # Its body_text runs paragraphs and quoted mail together, so the HTML is the better source.
        html = text(record.get("body"))
        said = Said(
            Voice(_role(record), who or None, tuple(aliases)),
            html or text(record.get("bodytext")),
            source,
            read_moment(record.get("createdat")),
            HTML if html else FIELD,
            self.facts(ticket, record),
            customers=[full_name(keyed(ticket.get("requester")))],
        )
        self.add(identity, listing, [said])
        return True


def _role(entry: Record) -> str:
    if truth(entry.get("private")):
        return NOTE
    if truth(entry["incoming"]):
        return CUSTOMER
    if entry.get("source") == _FORWARDED:
        return INTERNAL
    return BOT if truth(entry.get("autoresponse")) or entry.get("automationid") else AGENT
