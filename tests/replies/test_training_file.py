import json

import pytest

from policylab.replies.training_file import TrainingFile
from tests.helpers import RETURNS
from tests.replies.review.reviewing import reviewed

GREETS = RETURNS + 'customer = ["Ana Ruiz"]\n'


def written(rows, *policy, **options):
    review, _ = reviewed(rows, *policy)
    file = TrainingFile(policy=review.policy, **options)
    lines = "".join(file.line(each.graded) for each in review.replies).splitlines()
    turns = [[message["content"] for message in json.loads(line)["messages"]] for line in lines]
    return turns, " ".join(file.notes())


def test_names_are_masked_by_default_in_the_facts_the_message_and_the_reply():
    rows = "Customer,Days,Message,Reply\nAna Ruiz,10,Ana here.,Hi Ana. Your refund is approved.\n"
    ((prompt, reply),), _ = written(rows, GREETS)
    assert prompt == "message: [name] here.\nkind: return\ndays: 10\ncustomer: [name]"
    assert reply == "Hi [name]. Your refund is approved."
    ((prompt, reply),), notes = written(rows, GREETS, names=False)
    assert ("Ana Ruiz" in prompt, "Hi Ana" in reply, "names are not masked" in notes) == (True,) * 3


def test_with_no_customer_column_a_name_is_learned_from_any_turn_and_the_agents_stays():
    rows = (
        "Ticket,Role,Author,Body\n"
        "1,Customer,,My name is Xolisa Quenneville.\n"
        "1,Agent,Tessa Okoro,This is Tessa. One moment.\n"
        "1,Customer,,Well?\n"
        "1,Agent,Tessa Okoro,The Quenneville order has left.\n"
    )
    assert written(rows)[0] == [
        ["My name is [name].", "This is Tessa. One moment."],
        ["Well?", "The [name] order has left."],
    ]


@pytest.mark.parametrize(
    ("rows", "policy", "note"),
    [
        ("Kind,Reply\nreturn,Your refund is approved.", RETURNS, "checked: 1 (for want of “days”)"),
        ("Days,Reply\nsoon,Your refund is approved.", RETURNS, "facts could not be read: 1."),
        (
            "Reply\nHello.",
            'format = 1\n[[check]]\nid = "kind"\nkind = "review"\npenalty = 1\nsays = "Be kind."',
            "no check ran on them: 1.",
        ),
    ],
    ids=["a missing fact", "an unreadable fact", "only a person's rules"],
)
def test_a_reply_that_was_not_fully_checked_stays_out_and_the_notes_say_why(rows, policy, note):
    lines, notes = written(rows, policy)
    assert lines == [] and note in notes and "Not compliant: 0." in notes
