import io
import multiprocessing
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policylab.replies.files import Source, records_in, sources_at
from policylab.replies.grading import Batch
from policylab.replies.layouts import layouts_of
from policylab.replies.mapping import Mapping
from policylab.replies.parallel import CHUNK, grade_in_parallel
from policylab.scorer.errors import InputError
from tests.replies.reading import (
    NO,
    POLICY,
    YES,
    mail,
    mbox,
    problem,
    read,
    source,
    texts,
    workbook,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("First reply.\r\n--- \r\nSecond reply.\r\n---\r\n", ["First reply.", "Second reply."]),
        ("---\nA\n---\n\n---\nB\r---\rC", ["A", "B", "C"]),
        ("A\n-- \nPat\n> ---\n-----Original Message-----\nB --- C\n----", None),
        ("under <30 days, write to <help@example.com>", None),
        ("On 3 March 2026 you wrote:\nthat it was late.", None),
    ],
)
def test_only_a_line_of_three_hyphens_splits_text(text, expected):
    assert texts("a.TXT", text) == (expected or [text])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
def test_a_table_reads_the_same_however_it_was_saved(encoding, separator):
    rows = [
        "March replies",
        "",
        "ID~ Agent Reply ~Agent",
        f'1~"{YES}"~Pat',
        "~~",
        f"2~{NO}~Pat",
        "",
    ]
    assert texts("a.csv", "\r\n".join(rows).replace("~", separator).encode(encoding)) == [YES, NO]


def test_cells_are_read_whole():
    long = "word " * 40_000 + "end"
    assert texts("a.csv", f'reply\n"One\n---\ntwo"\n{long}\nYes, and no') == [
        "One\n---\ntwo",
        long,
        "Yes, and no",
    ]


def test_an_unclosed_quote_names_its_row_and_keeps_the_other_rows():
    graded, batch = read("a.csv", 'id,reply\n1,Fine.\n2,"Never closed\nand so, on\n3,Kept.\n')
    assert [each.score.text for each in graded] == ["Fine.", "Kept."]
    assert str(batch.reading.problems[0]).startswith("a.csv, row 3: a quote is not closed")


def test_a_row_with_a_stray_separator_is_named_not_cut_short():
    assert "row 3: it has more cells" in problem("a.csv", "id,reply\n1,Fine.\n2,Yes, but no.\n")


def test_an_ambiguous_column_names_the_choices_and_can_be_picked():
    table = "id,draft,response\n1,First try.,Second try.\n"
    assert '"draft" (First try.); "response" (Second try.)' in problem("a.csv", table)
    assert texts("a.csv", table, columns=["Response"]) == ["Second try."]


def test_columns_of_facts_switch_the_decision_check_on():
    header = ["Case type", "Days Late", "AMOUNT", "Customer message", "Reply"]
    rows = [
        header,
        ["Late", 12, "€48.00", "It was late.", YES],
        ["late", 12, 48, "", NO],
        ["", "", "", "", NO],
    ]
    graded, batch = read(
        "a.xlsx", workbook(Notes=[["nothing", "here"]], Replies=[["Title"], [], *rows])
    )
    assert [POLICY.decided_right(each.score) for each in graded] == [True, False, None]
    assert (graded[0].source, graded[0].case.message) == (
        "a.xlsx, sheet Replies, row 4",
        "It was late.",
    )
    assert "refund-decision could not run on 1 of 3 replies" in " ".join(batch.notes())


def test_a_bad_fact_is_named_and_its_reply_is_still_graded():
    graded, batch = read("a.csv", f"kind,days_late,reply\nlate,soon,{NO}\n")
    assert not graded[0].score.decision_checked
    assert 'a.csv, row 2: "days_late" is "soon"' in str(batch.reading.problems[0])


def test_a_table_of_turns_gives_only_the_agents_public_ones():
    table = "ticket id,role,public,body\n1,Customer,yes,Help\n1,Agent,no,Note\n1,Agent,yes,<p>Done</p>\n"
    ((graded,), batch) = read("a.csv", table)
    assert (graded.score.text, graded.case.message) == ("Done", "Help")
    assert batch.reading.left_out == {"customers' turns": 1, "private notes": 1}


@pytest.mark.parametrize(
    "body",
    [
        f"{NO}\n\nOn Tue, 3 Mar 2026 at 09:14, Sam Sample <\nsam@example.com> wrote:\n> My refund has been approved!",
        f"On 03/03/2026 09:14, Sam wrote:\n> My refund has been approved!\n\n{NO}",
        f"{NO}\n\n-----Original Message-----\nFrom: Sam\nTo: Pat\n\nMy refund has been approved!",
        f"{NO}\n______\nVon: Sam\nGesendet: Dienstag\nBetreff: x\n\nMy refund has been approved!",
        f"{NO}\n\nSent from my iPhone\n\nLe 3 mars 2026, Sam a écrit :\n\nMy refund has been approved!",
    ],
)  # fmt: skip
@pytest.mark.parametrize("name", ["a.eml", "a.txt"])
def test_quoted_mail_is_not_graded_and_becomes_the_customers_message(name, body):
    (graded,), batch = read(name, mail(body) if name == "a.eml" else body)
    assert (graded.score.text, graded.case.message) == (NO, "My refund has been approved!")
    assert batch.reading.notes() == ["Left out: quoted mail (1)."]


@pytest.mark.parametrize(
    "body",
    ["Your route:\nFrom: London\nTo: Paris\nDate: 3 May\nIt leaves at nine.", "One\n---\ntwo"],
)
def test_an_agents_text_that_looks_quoted_stays(body):
    assert texts("a.eml", mail(body)) == [body]


def test_html_keeps_words_and_amounts_whole():
    html = (
        "<style>p{margin:0}</style><p>Hi Sam</p><p>We <b>can&#8217;t</b>&nbsp;refund\n $<i>4</i>8.</p>"
        '<blockquote type="cite"><p>I guarantee it.</p></blockquote>'
    )
    expected = ["Hi Sam\n\nWe can’t\u00a0refund $48."]
    assert texts("a.html", html) == texts("a.eml", mail(html, subtype="html")) == expected


def test_an_mbox_asks_who_the_agent_is():
    mails = [mail("Help me.", "sam@home.example", Message_ID="<1>"), mail(NO, In_Reply_To="<1>")]
    box = mbox(*mails)
    assert '"pat@shop.example"' in problem("a.mbox", box)
    (graded,), _ = read("a.mbox", box, agents=["@shop.example"])
    assert (graded.score.text, graded.case.message) == (NO, "Help me.")


ZENDESK = [
    {"author_id": 7, "public": True, "body": "Help me."},
    {"author_id": 9, "public": False, "body": "Hmm."},
    {"author_id": 9, "public": True, "body": NO},
]


@pytest.mark.parametrize(
    "content",
    [
        {"messages": [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Help me."},
                      {"role": "assistant", "content": None, "tool_calls": []}, {"role": "tool", "content": "{}"},
                      {"role": "assistant", "content": [{"type": "text", "text": NO}]}]},
        {"data": [{"Conversations": [{"From": "human", "Value": "Help me."}, {"From": "GPT", "Value": NO}]}]},
        [{"id": 1, "original": [["customer", "Help me."], ["action", "x"], ["agent", NO]],
          "again": [{"speaker": "agent", "text": "Twice."}]}],
        [{"question": "Help me.", "reply": NO}],
        {"comments": ZENDESK, "users": [{"id": 7, "role": "end-user"}, {"id": 9, "role": "agent"}]},
        {"requester_id": 7, "assignee_id": 9, "comments": ZENDESK},
        {"description_text": "Help me.", "conversations": [
            {"body": "<div>Hmm.</div>", "incoming": False, "private": True},
            {"body": f"<div>{NO}</div>", "incoming": False, "private": False}]},
        {"type": "conversation", "source": {"body": "<p>Help me.</p>", "author": {"type": "user"}},
         "conversation_parts": {"conversation_parts": [
             {"part_type": "note", "body": "<p>Hmm.</p>", "author": {"type": "admin"}},
             {"part_type": "close", "body": None, "author": {"type": "admin"}},
             {"part_type": "comment", "body": f"<p>{NO}</p>", "author": {"type": "admin"}}]}},
    ],
)  # fmt: skip
def test_chats_and_tickets_give_only_the_agents_text(content):
    (graded,), batch = read("a.json", content)
    assert (graded.score.text, graded.case.message, batch.reading.problems) == (NO, "Help me.", [])


def test_zendesk_comments_alone_do_not_say_who_the_agent_is():
    assert '"7" (Help me.); "9"' in problem("a.json", {"comments": ZENDESK})
    assert texts("a.json", {"comments": ZENDESK}, agents=["9"]) == [NO]


def test_a_bad_line_does_not_lose_the_others():
    lines = '{"reply": "One\u2028line."}\n\n{"reply": \n{"reply": "Two."}\n'
    graded, batch = read("a.jsonl", lines)
    assert [each.score.text for each in graded] == ["One\u2028line.", "Two."]
    assert str(batch.reading.problems[0]).startswith("a.jsonl, line 3: this is not valid JSON")


def test_a_folder_is_read_in_order_and_one_bad_file_does_not_lose_the_others(tmp_path):
    (tmp_path / "inner").mkdir()
    files = {"a.xlsx": "broken", "b.txt": "One.", "inner/c.md": "Two.", "d.png": "x", "e.csv": ""}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "loop").symlink_to(tmp_path)
    batch = Batch(POLICY)
    assert [g.score.text for g in batch.grade(sources_at(tmp_path, batch.reading))] == [
        "One.",
        "Two.",
    ]
    assert ["a.xlsx: cannot open" in str(each) for each in batch.reading.problems] == [True]
    assert len(batch.reading.left_out) == 3


def test_past_the_limits_a_file_is_refused():
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(200_000_001))
    assert "unpacks to more than 200 MB" in problem("a.xlsx", bomb.getvalue())
    assert "100 MB at most" in problem("a.txt", bytes(100_000_001))
    assert "nested more than 50 deep" in problem("a.json", "[" * 100_000)
    assert "nested more than 50 deep" in problem("a.json", "[" * 60 + "]" * 60)
    assert "nested more than 200 deep" in problem("a.html", "<div>" * 100_000)
    assert "cannot read .zip files" in problem("a.zip", bomb.getvalue())


KEYS = "role content reply messages comments public author_id body incoming kind facts source type users audit"
KEYS += " mapping current_node created_by is_inbound recipients ticket ticket_id part_type author agent client 0 columns data"
KEYS += " has_more next_page count meta pages tool_calls function name text from_agent body_text custom_fields id value ts user"
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(
        ["agent", "user", "<p>x</p>", "conversation", "message", "0", "", "tool", "tool_use"]
    ),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from([*KEYS.split(), "conversation_parts", "days_late", "events"]),
            inner,
            max_size=4,
        )
    ),
)
SEEDS = {
    "a.csv": f'id,kind,days_late,role,text\n1,late,3,agent,"{YES}"\n'.encode(),
    "a.eml": mail("<p>Hi</p><br><blockquote type=cite>x</blockquote>", subtype="html"),
    "a.mbox": b"From x Tue Mar  3 09:14:00 2026\n" + mail("Hi.\nOn 1 May 2026, S wrote:\n> x"),
    "a.xlsx": workbook(Replies=[["reply"], [NO]]),
    "a.html": b"<head></head><p>Hi<br>there</p><blockquote type=cite><b>x</blockquote>",
    "a.jsonl": b'{"reply": "x"}\n[["agent", "y"]]\n',
    "a.txt": b"A\n---\nB\nFrom: a@b.c\nSent: x\n",
}


@given(JSON)
def test_any_json_ends_in_replies_or_clear_errors(content):
    graded, batch = read("a.json", content)
    assert batch.tally.n == len(graded)
    assert all(str(each).startswith("a.json") for each in batch.reading.problems)
    assert sum(account.graded for account in batch.reading.accounts) == len(graded)
    assert all(
        each.file.startswith("a.json")
        for each in layouts_of(source("a.json", content), POLICY.facts)
    )


@given(
    st.sampled_from(sorted(SEEDS)),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), st.binary(max_size=3)), max_size=4),
)
def test_any_damaged_file_ends_in_replies_or_clear_errors(name, damage):
    data = SEEDS[name]
    for where, cut, added in damage:
        data = data[: int(where * len(data))] + added + data[int(where * len(data)) + cut :]
    graded, batch = read(name, data)
    assert graded or batch.reading.problems or batch.reading.notes()
    assert layouts_of(source(name, data), POLICY.facts)
    assert all(str(each).startswith(name) for each in batch.reading.problems)


def test_several_cores_give_what_one_does():
    rows = (f"late,{'soon' if n % 7 == 0 else n % 20},{NO * bool(n % 11)}" for n in range(1000))
    table = "\n".join(["kind,days_late,reply", *rows])
    alone, first = read("a.csv", table)
    second = Batch(POLICY)
    assert list(grade_in_parallel(second, [Source("a.csv", lambda: table)])) == alone
    assert (second.tally.headline(), second.notes()) == (first.tally.headline(), first.notes())
    assert second.reading.more_problems == first.reading.more_problems > 0


def test_a_worker_that_is_killed_is_an_error_and_no_hang():
    others = set(multiprocessing.active_children())
    results = grade_in_parallel(
        Batch(POLICY), [source("a.csv", "reply\n" + "Done.\n" * 30 * CHUNK)]
    )
    with pytest.raises(InputError, match="grading processes was stopped"):
        for number, _ in enumerate(results):
            if number == CHUNK:
                (set(multiprocessing.active_children()) - others).pop().kill()
    assert set(multiprocessing.active_children()) == others


@pytest.mark.parametrize(
    ("data", "place"),
    [
        ("reply\nWe can’t.\nCaf".encode() + b"\xe9 ok\n", 'line 3: a byte, after "Caf", is not UTF-8'),
        ("reply\nZoë\nWe can’".encode()[:-1], 'line 3: a byte, after "We can", is not UTF-8'),
        ("reply\n\xff\nПривет".encode().replace(b"\xc3\xbf", b"\xff"), "line 2: a byte is not UTF-8"),
        ("\ufeffreply\nok".encode() + b"\x92", 'line 2: a byte, after "ok", is not UTF-8'),
        ("reply\nWe can".encode("utf-16")[:-1], 'line 2: a byte, after "We ca", is not UTF-16'),
        (b"reply\nok\n\0\0", "line 3: a byte is not text"),
    ],
)  # fmt: skip
def test_a_damaged_file_is_refused_at_the_place_of_the_damage(data, place):
    assert problem("a.csv", data).startswith(f"a.csv, {place}")


POLISH = "Zwróciliśmy 48 zł, Łukaszu."


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("windows-1250", POLISH),
        ("windows-1252", YES),
        ("cp932", "返金しました。"),
        ("utf-16-le", NO),
    ],
)
def test_another_encoding_is_refused_until_it_is_named(encoding, text):
    data, named = text.encode(encoding), Mapping().with_encoding(encoding)
    assert "--encoding" in problem("a.txt", data)
    assert layouts_of(source("a.txt", data), POLICY.facts)[0].asks_encoding
    assert texts("a.txt", data, mapping=named) == [text]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_encoding_does_not_garble_a_file_in_unicode(encoding):
    saved = Mapping().with_encoding("windows-1250")
    assert texts("a.txt", POLISH.encode(encoding), mapping=saved) == [POLISH]


@pytest.mark.parametrize("name", ["windows-1520", "base64", "\0"])
def test_a_name_that_is_no_encoding_is_refused(name):
    with pytest.raises(InputError, match="there is no encoding"):
        Mapping().with_encoding(name)


def test_a_table_with_no_replies_gives_its_rows_without_its_title_and_its_total():
    cases = source("a.csv", "Cases\nKind,Days late\nlate,12\nTotal,12")
    assert list(records_in(cases, POLICY.facts)) == [
        ("a.csv, row 3", {"Kind": "late", "Days late": "12"})
    ]
    with pytest.raises(InputError, match="row 3: it has more cells"):
        list(records_in(source("a.csv", "Kind,Days late\nlate,1\nlate,1,2"), POLICY.facts))


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("a.csv", "", "a.csv: it holds no rows."),
        ("a.csv", "Ticket,Reply\r\n,\r\n", "a.csv: it has a header, but no rows."),
        ("a.json", "[]", "a.json: it holds no rows."),
    ],
)
def test_a_file_with_nothing_in_it_says_so(name, content, why):
    assert why in read(name, content)[1].notes()
    assert layouts_of(source(name, content), POLICY.facts)[0].problem == why
