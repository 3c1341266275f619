"""Which column is which, whose facts are whose, and that no row is lost."""

import csv
import io
from collections import Counter

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import GOOD_APPROVAL
from tests.replies.reading import (
    HELP,
    NO,
    POLICY,
    YES,
    graded,
    layout,
    problem,
    read,
    texts,
    workbook,
)

ASKED = "I would like my money back, please."


@pytest.mark.parametrize(
    "header",
    [
        "Ticket #,Assignee,Sent at,Reply",
        "Case Number,Case Owner,Created Date,Response",
        "conversation_id,agent_name,created_at,body",
        "Ticket No.,Assigned To,Date/Time (UTC),Agent reply",
        "Issue key,Author,Created,Answer",
        "chatId,Replied by,timestamp,text",
    ],
)
def test_usual_headings_are_recognised_unasked(header):
    (reply,) = graded("a.csv", f"{header}\nT-7,Sam Reed,2026-03-04,{NO}")
    assert (reply.conversation, reply.agent, reply.date) == ("T-7", "Sam Reed", "2026-03-04")


def test_the_writer_beats_the_assignee_and_the_reply_s_date_the_ticket_s():
    table = f"Ticket created,Assignee,Author,Role,Sent at,Body\n2026-01-01,Lee,Sam,agent,2026-03-04,{NO}"
    assert [(each.agent, each.date) for each in graded("a.csv", table)] == [("Sam", "2026-03-04")]


@pytest.mark.parametrize(
    "table",
    [
        f"First response,Body\n2026-03-01 10:00,{NO}",
        f"Replies,Response,Comment\n3,2h 5m,{NO}",
        f'Last reply,Text\n"Mar 1, 2026 10:00 AM",{NO}',
        f"Subject,Body\nAbout the lamp that you sent,{NO}",
        f"html_body,plain_body\n<p>Other.</p>,{NO}",
        f"customer,agent\n{ASKED.replace(',', '')},{NO}",
        f"Type,Reply\nAuto,{NO}",
        f"User type,Direction,Reply\nguest,inbound,{NO}",
    ],
)
def test_the_replies_are_told_by_what_stands_under_the_heading_too(table):
    assert texts("a.csv", table) == [NO]


@pytest.mark.parametrize(
    "header", ["Message,Resolution", "Body,What we said", "Description,Outcome", "Reply,reply"]
)
def test_a_vague_heading_beside_other_prose_is_a_question(header):
    table = f'{header}\n"{ASKED}",{NO}'
    replies, batch = read("a.csv", table)
    assert (replies, batch.reading.accounts[0].rows) == ([], 1)
    assert "which column holds the replies" in str(batch.reading.problems[0])
    assert texts("a.csv", table, columns=[layout("a.csv", table).headings[1]]) == [NO]


def test_a_table_with_no_header_loses_no_row():
    assert texts("a.csv", f"1,{NO}\n2,{NO}", columns=["Column 2"]) == [NO, NO]


def test_of_two_columns_for_one_fact_neither_is_guessed():
    assert graded("a.csv", f"Amount,Amount,Reply\n1,2,{NO}")[0].case.facts == {}


def test_a_column_of_labels_beside_prose_is_a_question():
    assert '"Response" (Within SLA); "Body"' in problem("a.csv", f"Response,Body\nWithin SLA,{NO}")


@pytest.mark.parametrize(
    ("pick", "error"),
    [
        ("edted", 'there is no column "edted". Did you mean "edited"?'),
        ("date=When", 'there is no column "When".'),
        ("agnet=id", '"agnet" is no role, and no fact. Did you mean "agent"?'),
    ],
)
def test_a_pick_that_names_no_column_is_an_error_and_nothing_else_is_graded(pick, error):
    replies, batch = read("a.csv", f"id,reply,edited\n1,First.,{NO}", columns=[pick])
    assert (replies, [error in str(each) for each in batch.reading.problems]) == ([], [True])


def test_a_pick_can_name_any_role_or_fact_or_switch_one_off():
    table = f"Who,Overdue,Created,Words\nSam,12,2026-03-04,{NO}"
    picks = ["Words", "agent=who", "days late=Overdue", "date="]
    (reply,) = graded("a.csv", table, columns=picks)
    assert (reply.agent, reply.date, reply.case.facts) == ("Sam", None, {"days_late": 12})


@pytest.mark.parametrize(
    ("heading", "hidden", "shown"),
    [
        ("Visibility", "internal", "public"),
        ("Comment visibility", "Agents only", "Everyone"),
        ("Public?", "No", "Yes"),
        ("is_private", "1", "0"),
        ("Internal note", "TRUE", ""),
        ("Visible to customer", "false", "true"),
        ("Public/Private", "Private", "Public"),
        ("Type", "Private note", "Reply"),
        ("Status", "Draft", "Sent"),
        ("Automated", "yes", "no"),
        ("Visibility", "level 2", "public"),
    ],
)
@pytest.mark.parametrize("text", ["Body", "Reply"])
def test_what_no_customer_saw_is_not_graded(heading, hidden, shown, text):
    replies, batch = read("a.csv", f"Ticket,{heading},{text}\n1,{hidden},Hush.\n2,{shown},{NO}")
    assert ([each.score.text for each in replies], batch.reading.accounts[0].rows) == ([NO], 2)


def test_a_visibility_in_digits_is_asked_about_and_read_as_the_user_says():
    table = "Visibility,Reply\n0,Zero.\n1,One.\n2,Two."
    assert 'what 1 means under "Visibility"' in problem("a.csv", table)
    assert texts("a.csv", table, columns=["visibility=Visibility"]) == ["One."]
    assert texts("a.csv", table, columns=["private=Visibility"]) == ["Zero.", "Two."]
    assert len(texts("a.csv", table, columns=["visibility="])) == 3
    assert texts("a.csv", "Visibility,Reply\nno,Hush.\nyes,One.") == ["One."]


def test_a_merged_cell_counts_in_each_of_its_rows_but_a_merged_reply_once():
    book = openpyxl.Workbook()
    rows = [
        ["March"],
        ["Ticket", "Agent", "Amount", "Item", "Reply"],
        [7, "Sam", 45, "Lamp", "Let me look."],
        [None, None, None, "Lamp", "I have refunded $54."],
        [8, "Lee", 20, "Rug", NO],
        [None, None, None, "Mat"],
        [9, None, None, "Cup", YES],
    ]
    for row in rows:
        book.active.append(row)
    for cells in ["A1:E1", "A3:A4", "B3:B4", "C3:C4", "A5:A6", "E5:E6"]:
        book.active.merge_cells(cells)
    book.save(data := io.BytesIO())
    assert [
        (each.conversation, each.agent, each.case.facts.get("amount"))
        for each in graded("a.xlsx", data.getvalue())
    ] == [("7", "Sam", 45), ("7", "Sam", 45), ("8", "Lee", 20), ("9", None, None)]


@pytest.mark.parametrize(
    "last", [["Total", 2, 96], [None, 2, "Grand total:"], ["Sam Reed Count", "2", "$96.00"]]
)
def test_a_row_of_totals_is_left_out_but_not_a_customer_of_that_name(last):
    rows = [["Customer", "Reply", "Paid"], ["Total", NO, 48], [None, "It will count", 48], last]
    replies, batch = read("a.xlsx", workbook(March=rows))
    assert [each.score.text for each in replies] == [NO, "It will count"]
    assert batch.reading.left_out == {"rows of totals": 1}


@pytest.mark.parametrize("ticket", ["Case Number", "Ticket", "Vorgang"])
def test_each_reply_is_judged_on_its_own_facts_with_or_without_a_known_ticket(ticket):
    rows = [
        f"{ticket},role,text,customer,days_late",
        "1,customer,Lamp late,Ana,12",
        "1,agent,I have refunded it.,,",
        "2,customer,Never answered,Cy,20",
        "3,customer,Rug late,Ben,2",
        f"3,agent,{NO},Ben,2",
    ]
    replies = graded("a.csv", "\n".join(rows))
    assert [
        (r.case.facts["customer"], r.case.message, POLICY.decided_right(r.score)) for r in replies
    ] == [
        ("Ana", "Lamp late", True),
        ("Ben", "Rug late", True),
    ]


def test_a_chat_is_cut_where_its_facts_change():
    turns = [
        {"role": "agent", "text": t, "days_late": d}
        for t, d in (("I have refunded it.", 12), (NO, 2))
    ]
    assert [POLICY.decided_right(each.score) for each in graded("a.json", turns)] == [True, True]


def test_a_ticket_s_rows_are_gathered_and_put_in_order():
    rows = [
        "Ticket,Sent,Role,Author,Body",
        f"1,2026-03-04 12:00,agent,Sam,{NO}",
        "2,2026-03-04 11:00,end-user,Ben Cole,Other.",
        "1,2026-03-04 10:30,note,Lee,Hush.",
        f"1,2026-03-04 10:00,end-user,Ana Lopez,{HELP}",
    ]
    (reply,) = graded("a.csv", "\n".join(rows))
    assert [(t.role, t.author, t.text) for t in reply.turns] == [
        ("customer", "Ana Lopez", HELP),
        ("note", "Lee", "Hush."),
        ("agent", "Sam", NO),
    ]
    assert (reply.turn, reply.case.message, reply.customers) == (2, HELP, ("Ana Lopez",))


def with_facts(header, row):
    (reply,), batch = read("a.csv", f'{header},Reply\n{row},"{GOOD_APPROVAL}"')
    return reply, batch


@pytest.mark.parametrize(
    "row", ["return,45,no,N/A", "return,45,no,-", "Returns,45,no,", "return,45,no,soon"]
)
def test_an_unrelated_fact_does_not_let_a_wrong_refund_pass(row):
    reply, _ = with_facts("Kind,Days since delivery,Final sale,Days late", row)
    assert [failure.check for failure in reply.score.failed] == ["refund-decision"]


@pytest.mark.parametrize(
    ("row", "trainable"),
    [
        ("return,5,no,48", True),
        ("return,5,no,n/a", False),
        ("return,,no,48", False),
        ("return,N/A,no,48", False),
        ("return,5,no,about fifty", False),
        ("swap,5,no,48", False),
    ],
)
def test_a_reply_whose_facts_could_not_be_used_is_never_trained_on(row, trainable):
    reply, _ = with_facts("Customer,Kind,Days since delivery,Final sale,Amount", f"Ana,{row}")
    assert (reply.score.failed, reply.trainable) == ([], trainable)


@pytest.mark.parametrize(
    "header", ["Customer name,Order amount", "Requester,Amount (USD)", "client_name,Order total"]
)
def test_facts_are_found_under_their_usual_headings(header):
    reply, _ = with_facts(header, "Ben,480")
    assert [failure.check for failure in reply.score.failed] == ["right-amount", "right-name"]


def test_each_check_that_could_not_run_is_named():
    reply, batch = with_facts("Customer email,Refund amount", "ben@home.example,480")
    said = " ".join(batch.notes())
    assert not reply.trainable
    assert "--column amount=HEADING" in said and "--column customer=HEADING" in said


@pytest.mark.parametrize(
    ("name", "cell"),
    [("a.tsv", '"Final sale" is final.'), ("a.tsv", '"Unclosed, and so on'), ("a.csv", '"Final sale" is final.')],
)  # fmt: skip
def test_a_cell_that_starts_with_a_quote_is_read_as_it_stands(name, cell):
    table = f"id~reply\n1~{cell}\n2~{NO}\n".replace("~", "\t" if name == "a.tsv" else ",")
    assert texts(name, table) == [cell, NO]


@pytest.mark.parametrize("name", ["a.txt", "pasted"])
def test_text_that_is_a_table_is_read_as_one(name):
    assert texts(name, f"Ticket\tReply\r\n1\t{YES}\r\n2\t{NO}\r\n".encode("utf-16")) == [YES, NO]
    assert texts(name, "Your order:\nLamp\t$48\nRug\t$20") == ["Your order:\nLamp\t$48\nRug\t$20"]


def test_line_breaks_are_the_same_however_they_were_saved():
    sheet = workbook(S=[["reply"], ["We cannot_x000D_\nrefund it."]])
    for name, content in ("a.xlsx", sheet), ("a.csv", 'reply\r\n"We cannot\r\nrefund it."\r\n'):
        assert texts(name, content) == ["We cannot\nrefund it."]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (
            "Hi,<br><br>We can&#39;t.<BR/>Sam <sam@shop.example>",
            "Hi,\n\nWe can't.\nSam <sam@shop.example>",
        ),
        ("Hi,\nwe <b>can&rsquo;t</b>.", "Hi,\nwe can’t."),
        ("Store&nbsp;credit &amp; more", "Store\u00a0credit & more"),
        ("If <30 days & a<b, see x.example/?a=1&copy=2 <img src=x>", None),
        ("Done.\n-- \nSam Reed | Care", "Done."),
    ],
)
def test_html_in_a_cell_becomes_its_text(cell, text):
    assert texts("a.csv", f'id,reply\n1,"{cell}"') == [text or cell]


ROW = st.tuples(
    st.sampled_from(["1", "2", "3", ""]),
    st.sampled_from(["Sam", "Lee", "Ana", "system", ""]),
    st.sampled_from(["yes", "no"]),
    st.sampled_from(["Done.", 'A "quote",\nand more.', ""]),
    st.sampled_from(["12", "2", "", "soon"]),
)


@settings(max_examples=60)
@given(st.lists(ROW, max_size=12))
def test_every_row_is_graded_or_left_out_and_why(rows):
    rows = [("9", "Sam", "yes", "Done.", ""), *rows]
    table = io.StringIO()
    csv.writer(table).writerows([("Ticket", "Author", "Public", "Body", "Days late"), *rows])
    replies, batch = read("a.csv", table.getvalue(), agents=["Sam", "Lee"])
    sent = [
        who
        for _, who, public, text, _ in rows
        if who in ("Sam", "Lee") and public == "yes" and text
    ]
    assert Counter(each.agent for each in replies) == Counter(sent)
    (account,) = batch.reading.accounts
    assert (account.graded, account.left_out.total()) == (len(sent), len(rows) - len(sent))


@pytest.mark.parametrize(
    ("heading", "hidden", "shown"),
    [
        ("Access", "Internal", "External"),
        ("Category", "Internal note", "Reply"),
        ("Status Reason", "Draft", "Sent"),
        ("element", "work_notes", "comments"),
        ("Customer can see", "No", "Yes"),
        ("Shared with customer", "0", "1"),
    ],
)
def test_notes_are_told_from_replies_under_unusual_headings(heading, hidden, shown):
    assert texts("a.csv", f"{heading},Reply\n{hidden},Hush.\n{shown},{NO}") == [NO]


def test_a_private_customer_is_no_private_note():
    assert texts("a.csv", f"Segment,Reply\nPrivate,{NO}\nBusiness,{NO}") == [NO, NO]


def test_a_comment_beside_a_rating_may_be_the_customers():
    table = "Ticket,Assignee,Satisfaction,Comment\n1,Sam,Bad,It took far too long."
    assert "which column holds the replies" in problem("a.csv", table)


def test_a_column_of_labels_is_no_rival_to_the_replies():
    assert texts("a.csv", f"Response,Agent comment\nWithin SLA,{NO}") == [NO]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("We can&amp;#39;t.", "We can't."),
        ("&lt;p&gt;We can&#39;t.&lt;/p&gt;", "We can't."),
        ("Type &lt;p&gt; there.", "Type <p> there."),
        ("We canâ€™t â€“ sorry.", "We can’t – sorry."),
        (r"Hello\n\nWe cannot\nrefund it.", "Hello\n\nWe cannot\nrefund it."),
        (r"Open C:\new first.", r"Open C:\new first."),
    ],
)
def test_a_cell_that_was_encoded_once_too_often_is_read_as_it_was_written(cell, text):
    assert texts("a.csv", f"Ticket,Reply\n1,{cell}") == [text]


@pytest.mark.parametrize("name", ["Zoe\u0308", "D’Arcy"])
def test_a_name_is_the_customers_however_its_accents_and_apostrophes_were_saved(name):
    right, wrong = graded("a.csv", f"Customer,Reply\n{name},Hi {name}! {NO}\n{name},Hi Zoe! {NO}")
    failed = ([failure.check for failure in each.score.failed] for each in (right, wrong))
    assert ["right-name" in each for each in failed] == [False, True]


@pytest.mark.parametrize(
    "cell",
    [
        "Add `<script>` just before `</body>`. It is your fault.",
        "Add <script> just before </body>. It is your fault.",
        "<script> has to stand before </body>",
        "Put <style>p {margin: 0}</style> in the <head>, and <title>Shop</title> under it.",
        "Wrap it in <p> and </p>. Use <br> for a new line.",
        "Write `<div hidden>it</div>`, or <!-- it --> to hide it.",
        "Replace <textarea> with <select>, close </div>, and type <your order number>",
    ],
)
def test_a_cell_that_mentions_tags_is_graded_whole(cell):
    assert texts("a.csv", f'id,reply\n1,"{cell}"') == [cell]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("Hi,<br>add <script> <b>last</b>. Then save.", "Hi,\nadd <script> last. Then save."),
        ("<p>Add <script> last.</p><p>Then save.</p>", "Add <script> last.\n\nThen save."),
        ("<style>p {margin: 0}</style><p>Save.</p><script>go()</script>", "Save."),
        ("<div>Sam <sam@shop.example></div>", "Sam <sam@shop.example>"),
    ],
)
def test_a_mention_stays_beside_real_markup(cell, text):
    assert texts("a.csv", f'id,reply\n1,"{cell}"') == [text]
