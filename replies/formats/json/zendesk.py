"""Zendesk: ticket comments, audits and ticket events.

https://developer.zendesk.com/api-reference/ticketing/tickets/ticket_comments/
A comment has only its author's id. Who that is follows from `users`, or from the ticket's parties.
"""

from typing import Any, NamedTuple

from policylab.replies.formats.chat_text import is_a_chat, split_chat
from policylab.replies.formats.html import text_of
from policylab.replies.formats.json.reader import ExportReader, Place, fields_of
from policylab.replies.formats.json.turns import reply_keys
from policylab.replies.formats.json.values import Record
from policylab.replies.messages import FIELD, HTML, PLAIN, Document, LeftOut, Message, Role, Sender
from policylab.replies.records import Reading
from policylab.scorer.facts import key_of

_ROLES = {"agent": Role.AGENT, "admin": Role.AGENT, "end-user": Role.CUSTOMER}
_THE_SYSTEM = "-1"
_SIDELOADS = ("users", "tickets", "ticketfields")
_OF_ANY_COMMENT = {
    *("id", "type", "authorid", "ticketid", "auditid", "createdat", "public", "via", "attachments"),
    *("body", "htmlbody", "plainbody"),
}
_GENERATED = 4  # Among a comment's flags.


class _Ticket(NamedTuple):
    id: str
    requester: str
    assignee: str
    fields: dict[str, Any]


class Zendesk(ExportReader):
    format = "Zendesk comments"
    cues = ("authorid", "childevents", "events", "description")

    def __init__(self) -> None:
        super().__init__()
        self._people: dict[str, Record] = {}
        self._tickets: dict[str, Record] = {}
        self._sideloads: list[object] = [None] * len(_SIDELOADS)
        self._titles: dict[str, str] = {}  # Of custom fields, by their ids.
        self._last: tuple[str, Record, _Ticket] | None = None
        self._chats: set[str] = set()  # The comments that may be transcripts.

    def take(self, record: Record, place: Place) -> bool:
        if "public" in record and "authorid" in record:
            return self._comment(record, place)
        if isinstance(record.get("childevents"), list) or _is_an_audit(record):
            shared = {key: record.get(key) for key in ("authorid", "createdat", "via", "ticketid")}
            for n, event in enumerate(record.records("childevents") or record.records("events"), 1):
                own = place._replace(source=f"{place.source}, turn {n}")
                self._comment(Record(shared, event), own)
            return True
        if _is_a_bare_ticket(record):
            message = Message(Sender(Role.UNANSWERED), record.text("description"), place.source)
            return self.add(record.text("id") or place.listing, [message])
        return False

    def finished(self, messages: list[Message]) -> list[Message]:
        """A name may stand anywhere in the file, so ids get theirs last."""
        turns: list[Message] = []
        for message in messages:
            known = filter(None, map(self._people.get, message.customers))
            message = message._replace(customers=[each.full_name() for each in known])
            if person := self._people.get(message.sender.label):
                role = message.sender.role or _ROLES.get(person.text("role"))
                message = message._replace(sender=person.sender(role))
            turns += self._of_a_transcript(message) if message.source in self._chats else [message]
        return turns

    def _of_a_transcript(self, comment: Message) -> list[Message]:
        """A whole chat is one comment, in which people go by their names."""
        whole = comment._replace(sender=Sender(None), text=text_of(comment), markup=PLAIN)
        return split_chat(whole) if is_a_chat(whole.text) else [comment]

    def document(self, file: str, left_out: list[LeftOut], reading: Reading) -> Document:
        for identity, person in self._people.items():
            if role := _ROLES.get(person.text("role")) or self.known.get(identity):
                self.known.setdefault(person.full_name().casefold() or identity, role)
        return super().document(file, left_out, reading)

    def _comment(self, comment: Record, place: Place) -> bool:
        identity, requester, assignee, fields = self._ticket(comment.text("ticketid"), place.around)
        author, body = comment.text("authorid"), comment.text("body", "plainbody")
        person = self._people.get(author)
        role = _not_a_reply(comment) or (_ROLES.get(person.text("role")) if person else None)
        role = role or {requester: Role.CUSTOMER, assignee: Role.AGENT}.get(author or "?")
        message = Message(
            Sender(role, author or None),
            body or comment.text("htmlbody"),
            place.source,
            comment.date("createdat"),
            FIELD if body else HTML,
            fields if comment.keys() <= _OF_ANY_COMMENT else fields | fields_of(comment),
            customers=[requester],
        )
        # A chat's transcript may be private, though the customer saw all of it.
        is_a_note = role == Role.NOTE and author != _THE_SYSTEM
        if message.text.count(":") > 1 and (not is_a_note or "chat" in comment.text("via.channel")):
            self._chats.add(place.source)
        return self.add(identity or place.listing, [message])

    def _ticket(self, identity: str, around: Record) -> _Ticket:
        """It is read once for all of its comments that stand together."""
        if self._last and self._last[0] == identity and self._last[1] is around:
            return self._last[2]
        self._meet(around)
        ticket = self._tickets.get(identity) or around.record("ticket") or around
        requester, assignee = self._party(ticket, "requester"), self._party(ticket, "assignee")
        if assignee:
            self.known.setdefault(assignee, Role.AGENT)
        fields = fields_of(ticket)
        fields |= {self._titles[key]: fields[key] for key in self._titles.keys() & fields}
        found = _Ticket(identity or ticket.text("ticketid", "id"), requester, assignee, fields)
        self._last = identity, around, found
        return found

    def _meet(self, around: Record) -> None:
        """The users and the tickets that were exported beside the comments, once for each page."""
        sideloads = [around.get(key) for key in _SIDELOADS]
        if any(new is not old for new, old in zip(sideloads, self._sideloads, strict=True)):
            self._sideloads, tickets = sideloads, around.records("tickets")
            fields = around.records("ticketfields")
            self._titles |= {each.text("id"): key_of(each.text("title")) for each in fields}
            self._people |= {user.text("id"): user for user in around.records("users")}
            listed = (each for each in tickets if each.get("id") and "comments" not in each)
            self._tickets = {each.text("id"): each for each in listed}

    def _party(self, ticket: Record, party: str) -> str:
        if identity := ticket.text(f"{party}.id"):
            self._people.setdefault(identity, ticket.record(party))
        return identity or ticket.text(f"{party}id")


def _not_a_reply(comment: Record) -> Role | None:
    if comment.get("eventtype", comment.get("type", "Comment")) != "Comment":
        return Role.MACHINE
    if not comment.says("public"):
        return Role.NOTE
    is_automatic = (
        comment.text("authorid") == _THE_SYSTEM
        or comment.at("via.channel") in ("rule", "answer_bot")
        or comment.at("via.source.rel") == "merge"
        or (isinstance(flags := comment.at("metadata.flags"), list) and _GENERATED in flags)
    )
    return Role.BOT if is_automatic else None


def _is_an_audit(record: Record) -> bool:
    return isinstance(record.get("events"), list) and (
        {"ticketid", "authorid"} <= record.keys()
        or any(e.get("type") == "Comment" and "public" in e for e in record.records("events"))
    )


def _is_a_bare_ticket(record: Record) -> bool:
    return (
        "description" in record
        and record.has_any("satisfactionrating", "submitterid", "rawsubject")
        and not (record.get("comments") or record.get("audits") or reply_keys(record))
    )
