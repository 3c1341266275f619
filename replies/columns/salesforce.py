"""Salesforce's columns: the objects EmailMessage and CaseComment, from a query or the Data Loader.

https://developer.salesforce.com/docs/atlas.en-us.object_reference.meta/object_reference/sforce_api_objects_emailmessage.htm
A published comment may be a portal customer's, so its creator is a speaker to be asked about.
"""

from collections.abc import Sequence

from policylab.replies.columns.column import Column

DRAFT_STATUS = "5"
# For each role, the fields that can have it, best first. "html" serves where the reply is empty.
_MAIL = {
    "reply": ("textbody", "htmlbody"),
    "html": ("htmlbody",),
    "status": ("status",),
    "speaker": ("incoming",),
    "agent": ("createdbyname", "fromname", "fromaddress", "createdbyid"),
    "date": ("messagedate", "createddate"),
    "conversation": ("parentcasenumber", "parentid", "relatedtoid", "threadidentifier"),
}
_COMMENT = {
    "reply": ("commentbody",),
    "speaker": ("createdbyname", "creatorname", "createdbyid"),
    "date": ("createddate",),
    "conversation": ("parentcasenumber", "parentid"),
}


def recognise(columns: Sequence[Column]) -> tuple[str, dict[str, Column]]:
    """The export's name and the roles of its columns, or neither."""
    at = {each.key: each for each in columns}
    if "incoming" in at and at.keys() & _MAIL["reply"]:
        name, fields = "Salesforce emails", _MAIL
    elif {"commentbody", "ispublished"} <= at.keys():
        name, fields = "Salesforce case comments", _COMMENT
    else:
        return "", {}
    return name, {role: at[key] for role, keys in fields.items() for key in keys[::-1] if key in at}
