"""Zendesk: ticket comments, audits and ticket events.

https://developer.zendesk.com/api-reference/ticketing/tickets/ticket_comments/
A comment has only its author's id. Who that is follows from `users`, or from the ticket's parties.
"""

from policylab.replies.dates import read_moment
from policylab.replies.headings import senses, truth
from policylab.replies.helpdesks.desk import Desk, Record, full_name, keyed, listed, text, voice
from policylab.replies.parts import BOT, FIELD, HTML, UNANSWERED, Part, Said, Voice
from policylab.scorer.conversation import AGENT, CUSTOMER, MACHINE, NOTE
from policylab.scorer.facts import FactBook

_ROLES = {"agent": AGENT, "admin": AGENT, "end-user": CUSTOMER}
_THE_SYSTEM = "-1"
_GENERATED = 4  # Among a comment's flags.


class Zendesk(Desk):
    format = "Zendesk comments"

    def __init__(self, facts: FactBook) -> None:
        super().__init__(facts)
        self._people: dict[str, Record] = {}
        self._tickets: dict[str, Record] = {}
        self._sideloads: list[object] = [None, None]

    def take(self, record: Record, around: Record, source: str, listing: int) -> bool:
        events = record.get("childevents", record.get("events"))
        if "public" in record and "authorid" in record:
            self._comment(record, around, source, listing)
        elif isinstance(events, list) and ("childevents" in record or _is_an_audit(record)):
            shared = {key: record.get(key) for key in ("authorid", "createdat", "via", "ticketid")}
            for number, event in enumerate(listed(events), 1):
                self._comment(shared | event, around, f"{source}, turn {number}", listing)
        elif _is_a_bare_ticket(record):
            said = Said(Voice(UNANSWERED), text(record["description"]), source)
            self.add(record.get("id"), listing, [said])
        else:
            return False
        return True

    def part(self, file: str) -> Part:
        """A name may stand anywhere in the file, so ids get theirs last."""
        for turns in self.threads.values():
            for index, said in enumerate(turns):
                if person := self._people.get(said.voice.label):
                    role = said.voice.role or _ROLES.get(text(person.get("role")))
                    turns[index] = said._replace(voice=voice(role, person))
        return super().part(file)

    def _comment(self, comment: Record, around: Record, source: str, listing: int) -> None:
        self._meet(around)
        ticket = (
            self._tickets.get(text(comment.get("ticketid")))
            or keyed(around.get("ticket"))
            or around
        )
        requester, assignee = self._party(ticket, "requester"), self._party(ticket, "assignee")
        if assignee:
            self.known.setdefault(assignee, AGENT)
        author = text(comment.get("authorid"))
        role = _ROLES.get(text(self._people.get(author, {}).get("role")))
        role = (
            _not_a_reply(comment)
            or role
            or {requester: CUSTOMER, assignee: AGENT}.get(author or "?")
        )
        body = text(comment.get("body") or comment.get("plainbody"))
        said = Said(
            Voice(role, author or None),
            body or text(comment.get("htmlbody")),
            source,
            read_moment(comment.get("createdat")),
            FIELD if body else HTML,
            self.facts(ticket, comment),
            customers=[full_name(self._people.get(requester, {}))],
        )
        self.add(
            comment.get("ticketid") or ticket.get("ticketid") or ticket.get("id"), listing, [said]
        )

    def _meet(self, around: Record) -> None:
        """The users and the tickets that were exported beside the comments, once for each page."""
        sideloads = [around.get("users"), around.get("tickets")]
        if any(new is not old for new, old in zip(sideloads, self._sideloads, strict=True)):
            self._sideloads = sideloads
            self._people |= {text(user.get("id")): user for user in listed(sideloads[0])}
            self._tickets = {
                text(t["id"]): t
                for t in listed(sideloads[1])
                if t.get("id") and "comments" not in t
            }

    def _party(self, ticket: Record, party: str) -> str:
        person = keyed(ticket.get(party))
        if identity := text(person.get("id")):
            self._people.setdefault(identity, person)
        return identity or text(ticket.get(f"{party}id"))


def _not_a_reply(comment: Record) -> str | None:
    via, flags = keyed(comment.get("via")), keyed(comment.get("metadata")).get("flags")
    if comment.get("eventtype", comment.get("type", "Comment")) != "Comment":
        return MACHINE
    if not truth(comment.get("public")):
        return NOTE
    is_automatic = (
        text(comment.get("authorid")) == _THE_SYSTEM
        or via.get("channel") in ("rule", "answer_bot")
        or keyed(via.get("source")).get("rel") == "merge"
        or (isinstance(flags, list) and _GENERATED in flags)
    )
    return BOT if is_automatic else None


def _is_an_audit(record: Record) -> bool:
    has_a_comment = any(
        e.get("type") == "Comment" and "public" in e for e in listed(record["events"])
    )
    return has_a_comment or {"ticketid", "authorid"} <= record.keys()


def _is_a_bare_ticket(record: Record) -> bool:
    return (
        "description" in record
        and not record.keys().isdisjoint(("satisfactionrating", "submitterid", "rawsubject"))
        and not record.get("comments")
        and not record.get("audits")
        and not any("reply" in senses(key) and isinstance(v, str) for key, v in record.items())
    )
