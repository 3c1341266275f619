"""Small files for the readers' tests, and what comes of reading them."""

import io
import json
from email.message import EmailMessage

import openpyxl

from policylab.replies.files import Source
from policylab.replies.grading import Batch
from policylab.replies.layouts import layouts_of
from policylab.scorer import load_policy
from policylab.scorer.file.loading import DEFAULT_POLICY

POLICY = load_policy(DEFAULT_POLICY)
YES, NO, HELP = "I’ve refunded your €48, Zoë.", "We can't refund this order.", "Help me."


def source(name, content):
    """Text is saved as UTF-8, and anything else as JSON."""
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    data = content.encode() if isinstance(content, str) else content
    return Source(name, lambda: data)


def read(name, content, policy=POLICY, **picks):
    batch = Batch(policy, **picks)
    return list(batch.grade([source(name, content)])), batch


def graded(name, content, **picks):
    replies, batch = read(name, content, **picks)
    assert batch.reading.problems == []
    return replies


def texts(name, content, **picks):
    return [each.score.text for each in graded(name, content, **picks)]


def problem(name, content, **picks):
    (only,) = read(name, content, **picks)[1].reading.problems
    return str(only)


def layout(name, content, mapping=None):
    (only,) = layouts_of(source(name, content), POLICY.facts, mapping)
    return only


def lines(*records):
    return "\n".join(map(json.dumps, records))


def mail(body, sender="pat@shop.example", subtype="plain", **headers):
    message = EmailMessage()
    for name, value in {"From": sender, **headers}.items():
        message[name.replace("_", "-")] = value
    message.set_content(body, subtype=subtype)
    return message.as_bytes()


def mbox(*mails, line=b"From x Tue Mar  3 09:14:00 2026\n"):
    return b"".join(line + each + b"\n" for each in mails)


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()
