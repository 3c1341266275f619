"""Salesforce: tables of the objects EmailMessage and CaseComment, from a query or the Data Loader.

https://developer.salesforce.com/docs/atlas.en-us.object_reference.meta/object_reference/sforce_api_objects_emailmessage.htm
A published comment may be a portal customer's, so its creator is a speaker to be asked about.
"""

from collections.abc import Sequence
from typing import NamedTuple

from policylab.scorer.facts import key_of

_DRAFT = "5"  # An EmailMessage's Status.
# For each role, the fields that can have it, best first.
_MAIL = {
    "reply": ("textbody", "htmlbody"),
    "speaker": ("incoming",),
    "agent": ("createdbyname", "fromname", "fromaddress", "createdbyid"),
    "date": ("messagedate", "createddate"),
    "conversation": ("parentcasenumber", "parentid", "relatedtoid", "threadidentifier"),
}
_COMMENT = {
    "reply": ("commentbody",),
    "speaker": ("createdbyname", "creatorname", "createdbyid"),
    "visibility": ("ispublished",),
    "date": ("createddate",),
    "conversation": ("parentcasenumber", "parentid"),
}


class Export(NamedTuple):
    """`html` is the column to read where the plain text is empty."""

    name: str
    columns: dict[str, int | None]
    flags: list[int]
    status: int | None = None
    html: int | None = None

    def is_a_draft(self, index: int, value: str) -> bool:
        return index == self.status and value == _DRAFT


def recognise(headings: Sequence[str]) -> Export | None:
    at = {key_of(heading): index for index, heading in enumerate(headings)}

    def columns(fields: dict[str, tuple[str, ...]]) -> dict[str, int | None]:
        found = {role: [at[key] for key in keys if key in at] for role, keys in fields.items()}
        return {role: indexes[0] for role, indexes in found.items() if indexes}

    deleted = [at[key] for key in ("isdeleted",) if key in at]
    if "incoming" in at and not at.keys().isdisjoint(_MAIL["reply"]):
        flags = deleted + [at[key] for key in ("status",) if key in at]
        return Export(
            "Salesforce emails", columns(_MAIL), flags, at.get("status"), at.get("htmlbody")
        )
    if {"commentbody", "ispublished"} <= at.keys():
        return Export("Salesforce case comments", columns(_COMMENT), deleted)
    return None
