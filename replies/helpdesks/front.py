"""Front: messages, and the comments that teammates leave beside them.

https://dev.frontapp.com/reference/messages
"""

from policylab.replies.dates import read_moment
from policylab.replies.headings import truth
from policylab.replies.helpdesks.desk import Desk, Record, keyed, listed, text, voice
from policylab.replies.parts import BOT, DRAFT, FIELD, Said
from policylab.scorer.conversation import AGENT, CUSTOMER, NOTE

_MARKS = ("draftmode", "isdraft", "blurb", "recipients")


class Front(Desk):
    format = "Front messages"
    newest_first = True

    def take(self, record: Record, around: Record, source: str, listing: int) -> bool:
        is_a_comment = "postedat" in record and text(record.get("id")).startswith("com_")
        is_a_message = "isinbound" in record and (
            "results" in around or any(map(record.__contains__, _MARKS))
        )
        if not (is_a_comment or is_a_message):
            return False
        writer, recipients = keyed(record.get("author")), listed(record.get("recipients"))
        role = NOTE if is_a_comment else _role(record, writer)
        theirs = [r for r in recipients if r.get("role") == ("from" if role == CUSTOMER else "to")]
        if role == CUSTOMER and theirs:
            writer = {"name": theirs[0].get("name"), "email": theirs[0].get("handle")}
        said = Said(
            voice(role, writer),
            text(record.get("text") or record.get("body")),
            source,
            read_moment(record.get("createdat", record.get("postedat"))),
            FIELD,
            self.facts(around),
            customers=[text(each.get(key)) for each in theirs for key in ("name", "handle")],
        )
        link = text(keyed(keyed(record.get("links")).get("related")).get("conversation"))
        self.add(link.rpartition("/")[2] or around.get("id"), listing, [said])
        return True


def _role(message: Record, author: Record) -> str:
    if truth(message["isinbound"]):
        return CUSTOMER
    if message.get("draftmode") or truth(message.get("isdraft")) or message.get("errortype"):
        return DRAFT
    return AGENT if author.get("type", "user") in ("user", "teammate") else BOT
