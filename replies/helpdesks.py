"""The shapes that Zendesk, Freshdesk and Intercom export. Keys are already in `key_of` form."""

from collections.abc import Mapping
from typing import Any

from policylab.replies.texts import html_text
from policylab.scorer.facts import key_of

Record = dict[str, Any]


def keyed(value: object) -> Record:
    return {key_of(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def listed(value: object) -> list[Record]:
    return [keyed(item) for item in value] if isinstance(value, list) else []


def is_true(value: object) -> bool:
    return str(value).lower() in ("true", "1")


def known_people(record: Record) -> dict[str, str]:
    """Roles by id, where a Zendesk export includes its users or its ticket's parties."""
    people = {str(user.get("id")): str(user.get("role")) for user in listed(record.get("users"))}
    ticket = keyed(record.get("ticket")) or record
    for party, role in (("assignee", "agent"), ("requester", "customer")):
        if person := ticket.get(f"{party}id") or keyed(ticket.get(party)).get("id"):
            people.setdefault(str(person), role)
    return people


def helpdesk_turns(
    record: Record, source: str, people: Mapping[str, str]
) -> list[tuple[str, str]] | None:
    """Speaker and text of each turn of an Intercom conversation or of Zendesk's audits."""
    if "conversationparts" in record or (
        record.get("type") == "conversation" and "source" in record
    ):
        parts = record.get("conversationparts")
        parts = listed(keyed(parts).get("conversationparts", parts))
        return [
            (
                "note"
                if "note" in str(part.get("parttype"))
                else str(keyed(part.get("author")).get("type")),
                html_text(part["body"], source),
            )
            for part in [keyed(record.get("source")), *parts]
            if isinstance(part.get("body"), str)
        ]
    audits = listed(record.get("audits", [record["audit"]] if "audit" in record else None))
    events = [{"authorid": a.get("authorid")} | e for a in audits for e in listed(a.get("events"))]
    comments = (helpdesk_turn(e, source, people) for e in events if e.get("type") == "Comment")
    return list(filter(None, comments)) if audits else None


def helpdesk_turn(record: Record, source: str, people: Mapping[str, str]) -> tuple[str, str] | None:
    """Speaker and text of a Freshdesk conversation entry or of a Zendesk comment."""
    if "incoming" in record and ("bodytext" in record or "body" in record):
        # Its body_text runs paragraphs and quoted mail together, so the HTML is the better source.
        body = record.get("body")
        text = html_text(body, source) if isinstance(body, str) and body else record.get("bodytext")
        public = "customer" if is_true(record["incoming"]) else "agent"
        return "note" if is_true(record.get("private")) else public, str(text or "")
    if "public" in record and "authorid" in record:
        text = record.get("body") or record.get("plainbody")
        author = str(record["authorid"])
        speaker = people.get(author, author) if is_true(record["public"]) else "note"
        return speaker, str(text or html_text(str(record.get("htmlbody") or ""), source))
    return None
