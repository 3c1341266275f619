import io
import json
import math
import re
import textwrap
import tomllib
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policylab import replies, reward_function
from policylab.cli.main import main
from policylab.replies.drafting.policy_text import draft
from policylab.replies.drafting.wording import forms
from policylab.scorer.errors import InputError
from policylab.scorer.file.lint import lint, stale_words
from policylab.scorer.file.loading import parse_policy

SAMPLE = Path(replies.__file__).parent / "sample" / "rulebook.md"
LINES = Path(__file__).with_name("sentences.txt").read_text("utf-8").splitlines()
SENTENCES = [line.split(" <- ") for line in LINES if " <- " in line and line[0] != "#"]


def tables(content, file="r.md"):
    drafted = tomllib.loads(draft(content, file))
    every = [*drafted.get("check", ()), *drafted.get("case", ()), drafted.get("reward", {})]
    return [table for table in every if "source" in table]


def gist(table):
    if "eligible" in table or "kind" not in table:
        return table.get("eligible") or "words={}-{}".format(*table["words"])
    sought = [*table.get("meanings", ()), "|".join(table.get("phrases", table.get("patterns", ())))]
    keys = ("max", "when", "scope", "except", "if_says", "if_customer", "if_agent")
    more = [f"{key}={str(table[key]).strip(chr(39) + '[]')}" for key in keys if key in table]
    return " ".join(filter(None, sought + more)).lower() or table["kind"]


def became(content, file="r.md"):
    return [gist(table) for table in tables(content, file)]


@pytest.mark.parametrize(("expected", "sentence"), SENTENCES)
def test_a_sentence_becomes(expected, sentence):
    assert set(became(f"- {sentence}")) == set(expected.split(" + "))


@pytest.mark.parametrize(
    ("rulebook", "expected"),
    [
        ("Agents must never:\n- blame the customer\n- promise a date", "blame, promise"),
        ("# A\n## Don'ts\n- Apologise once\n- Sign off with 'Bye'", "review, review"),
        ("Our guide\nUpdated May 2026\n1. Tone\n1.1 No exclamation marks.", "!"),
        ("This guide is for everyone on the team.\n- No exclamation marks.", "!"),
        ("Follow these rules when writing to customers:\n- No exclamation marks.", "!"),
        ("If a lawyer writes, take care.\n- Never apologise.", "review, review"),
        ("These rules are for live chat.\n- Never apologise.", "review, review"),
        ("- No stock phrases.\n- Avoid clichés like 'reach out'.", "stock-phrase reach out"),
        ("# A\n## Common mistakes\n- Sign off with 'Bye'", "review"),
        ('Never say:\n- "Calm down."\n- "Relax" (it patronises)\n- Jargon', "calm down|relax, review"),
        ('Never say:\n- "no" without a reason\n- "relax"', "relax, review"),
        ("Words to avoid\n- obviously\n- simply\n- internal jargon", "obviously|simply, review"),
        ("# A\n## Live chat\n- Keep replies under 50 words.\n- Never blame them.", "review, blame"),
        ("# A\n## If they threaten to sue\n- Never admit liability.", "admission if_customer=threatens-legal-action"),
        ("# A\n## If they write from abroad\n- Never admit liability.", "review"),
        ("When a lawyer writes:\n1. Do not apologise.\n2. Never admit liability.", "review, review"),
        ("This section covers social media.\n\nNever apologise.", "review, review"),
        ("- No exclamation marks.\n  - Exception: birthdays.", "review, review"),
        ("- No exclamation marks.\n- Except on birthdays.", "review, review"),
        ("- No exclamation marks.\n- Smile.\n- An exclamation mark is fine in chat.", "review, review, review"),
        ("1. Never apologise twice.\n2. Smile.\n3. Rule 1 does not apply to VIPs.", "review, review, review"),
        ("- Refund returns within 30 days.\n- Gold members get 60 days.", "review, review"),
        ("- Keep replies under 50 words.\n- Keep replies under 200 words.", "review, review"),
        ("- Write at least 30 words.\n- Never exceed 90 words.", "words=30-90"),
        ("- Never say 'Bye'.\n- End every reply with 'Bye'.", "review, review"),
        ("- Never blame the customer.\n- Smile.\n- Do not blame customers.", "blame, review"),
        ("- No refunds after 30 days.\n- Gift cards are non-refundable.", "days_since_purchase <= 30 and not gift_card"),
        ("# A\n## Never blame the customer\nIt makes things worse.", "blame, review"),
        ("| Rule | Applies to |\n|---|---|\n| Never apologise. | Legal |\n| No exclamation marks. | All |", "review, !"),
        ("| Don't say | Say instead |\n|---|---|\n| Unfortunately | I'm afraid |", "unfortunately"),
        ("Do\tDon't\nBe polite\tBlame the customer", "rude threat, blame"),
        ("Area\tDo\tDon't\nTone\tSmile\tSay 'relax'\nOutages\t\tSay 'soon'", "review, relax, review"),
        ("# A\n## Before you close\n- No exclamation marks.", "!"),
        ("Tone\tNever blame the customer.\nSafety\tNever ask for a password.", "blame, secret"),
        ("Never blame the customer\nRefunds within 30 days\nBe polite", "blame, rude threat, days_since_purchase <= 30"),
    ],
)  # fmt: skip
def test_a_rule_is_read_with_what_stands_around_it(rulebook, expected):
    assert ", ".join(became(rulebook)) == expected


@pytest.mark.parametrize(
    ("rulebook", "says"),
    [
        ("Never say:\n- jargon", "Never say: jargon"),
        ("# A\n## Required Steps\n- Check the date.", "Required Steps: Check the date."),
        ("You must escalate when:\n- fraud is suspected", "You must escalate when: fraud is suspected"),
    ],
)  # fmt: skip
def test_a_heading_that_is_no_rule_is_told_with_the_rule_that_needs_it(rulebook, says):
    assert [table["says"] for table in tables(rulebook)] == [says]


BOOK = {
    "Tone": [
        "Never blame the customer, even when it is quite clear that they made the mistake themselves.",
        'Never say "calm down" or "that\'s not my job".',
        "Keep replies under 150 words.",
    ],
    "Live chat": ["No exclamation marks.", "Answer within 2 minutes, or say that you need longer."],
}
CLEAN = ["blame", "calm down|that's not my job", "review", "review", "words=0-149"]
W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def laid_out(heading, item, wrap=999):
    lines = []
    for section, (title, rules) in enumerate(BOOK.items(), 1):
        lines += ["", heading.format(title, s=section, caps=title.upper())]
        for number, rule in enumerate(rules, 1):
            text = item.format(rule, s=section, n=number, a="abc"[number - 1])
            lines += textwrap.wrap(text, wrap, expand_tabs=False, replace_whitespace=False)
    return "\n".join(lines)


def docx(body, **parts):
    styles = '<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>'
    parts = {"document": f"<w:body>{body}</w:body>", "styles": styles, **parts}
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, xml in parts.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {W}>{xml}</w:{name}>")
    return data.getvalue()


def run(text, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t>{text}</w:t></w:r>"


def in_word(heading_style, heading_run=""):
    listed = '<w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr></w:pPr>'
    return docx(
        "".join(
            f"<w:p>{heading_style}{run(title, heading_run)}</w:p>"
            + "".join(f"<w:p>{listed}{run(rule[:8])}{run(rule[8:])}</w:p>" for rule in rules)
            for title, rules in BOOK.items()
        )
    )


CURLY = re.sub(r'"(.*?)"', r"“\1”", laid_out("{}", "• {}")).replace("'", "’")
FORMS = {
    "markdown": laid_out("## {}", "- {}"),
    "underlined": laid_out("{}", "* {}")
    .replace("Tone", "Tone\n----")
    .replace("chat", "chat\n----"),
    "bold": laid_out("**{}**", "{n}. {}"),
    "wrapped": laid_out("## {}", "- {}", wrap=50),
    "numbered": laid_out("{s}. {}", "{s}.{n} {}"),
    "lettered": laid_out("{caps}", "({a}) {}"),
    "pasted from Word": laid_out("{}:", "\uf0b7\t{}"),
    "a rule a line": laid_out("{}", "{}"),
    "utf-16": laid_out("# {}", "- [ ] {}").replace("\n", "\r\n").encode("utf-16"),
    "curly quotes": CURLY.encode("utf-8-sig"),
    "json": json.dumps(BOOK).encode(),
    "json with markup": json.dumps(BOOK).replace("blame", "<b>blame</b>").replace("150", "**150**"),
    "docx": in_word('<w:pPr><w:pStyle w:val="berschrift1"/></w:pPr>'),
    "docx with bold for headings": in_word("", "<w:b/>"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_rulebook_gives_the_same_rules_however_it_was_saved(form):
    drafted = tables(FORMS[form], "rules")
    assert [gist(table).replace("’", "'") for table in drafted] == CLEAN
    assert drafted[0]["source"] == BOOK["Tone"][0]
    assert drafted[2]["says"].lower() == "live chat: no exclamation marks."


def test_word_is_read_as_it_shows_with_its_tables_and_footnotes():
    deleted = "<w:del><w:r><w:delText> or the courier</w:delText></w:r></w:del>"
    cells = "".join(f"<w:tc><w:p>{run(cell)}</w:p></w:tc>" for cell in ("1", "Be polite."))
    body = (
        f"<w:tbl><w:tr>{cells}</w:tr></w:tbl>"
        f"<w:p>{run('Never blame the')}<w:ins>{run(' customer')}</w:ins>{deleted}{run('.')}</w:p>"
        f"<w:p>{run('Never apologise.', '<w:strike/>')}</w:p>"
        f'<w:p>{run("No exclamation marks")}<w:r><w:footnoteReference w:id="2"/></w:r></w:p>'
    )
    note = f'<w:footnote w:id="2"><w:p>{run("except in chat")}</w:p></w:footnote>'
    drafted = tables(docx(body, footnotes=note), "r.docx")
    assert list(map(gist, drafted)) == ["rude threat", "blame", "review"]
    assert drafted[2]["source"] == "No exclamation marks (except in chat)"


MARKS = ("", "", "- ", "  - ", "1. ", "2.1 ", "(a) ", "# ", "## ", "\n", "| Topic | ", "> ")
PIECES = (
    *(sentence for _, sentence in SENTENCES[::4]),
    *("Never say:", "Agents must never:", "Tone", "Don't", '"relax"', "Such as:", "x", "a\tb"),
)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(MARKS), st.sampled_from(PIECES)), min_size=1, max_size=8))
def test_no_words_are_dropped_and_every_draft_is_a_sound_policy(lines):
    text = draft("\n".join(mark + piece for mark, piece in lines), "r.md")
    policy, kept = parse_policy(text), set(re.findall(r"\w+", text.lower()))
    assert (lint(policy, read=None), stale_words(policy)) == ([], [])
    assert {word for _, piece in lines for word in re.findall(r"\w+", piece.lower())} <= kept


@settings(max_examples=60)
@given(st.text(max_size=120) | st.text("-#|\t\n \"'«»0:.(){}\\a1\0\x1b", max_size=60))
def test_any_text_is_drafted_or_refused_by_name(text):
    try:
        assert parse_policy(draft(text, "r.md")).unconfirmed
    except InputError as error:
        assert str(error).startswith("r.md: ")


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("r.md", b" \n---\n", "there is no rule in it"),
        ("r.pdf", b"%PDF-1.7", "this is a PDF"),
        ("r.doc", b"\xd0\xcf\x11\xe0", "old or locked"),
        ("r.docx", docx("<w:p>"), "cannot open this as .docx"),
        ("r.docx", b"Be polite.", "cannot open this as .docx"),
        ("r.odt", b"PK\3\4" + docx("")[4:].replace(b"word/", b"text/"), "not a Word document"),
        ("r.json", b'{"rules": [', "not valid JSON"),
        ("r.txt", CURLY.encode("cp1252"), "Save the file as UTF-8"),
        ("r.csv", b"reply\nHello", "read as replies"),
        ("r.txt", b"format = 1\n", "a policy already"),
        ("r.txt", b"a" * 300_001, "300,000 characters at most"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_rulebook_is_refused_with_the_cause(file, content, message):
    with pytest.raises(InputError, match=f"^{file}[:,] .*{message}"):
        draft(content, file)


def test_the_example_of_every_check_that_can_be_drafted_holds():
    import tomlkit

    checks = [
        {"id": str(n), **form.check} for n, form in enumerate(forms()) if "fails" in form.check
    ]
    assert lint(parse_policy(tomlkit.dumps({"format": 1, "check": checks}))) == []


def test_a_draft_grades_as_its_rulebook_says():
    policy = parse_policy(
        draft(
            "- Greet the customer by name.\n- No emoji.\n- Refund returns within 30 days of delivery.\n"
            "- An order can only be cancelled if its status is 'pending'.",
            "r.md",
        )
    )

    def failed(reply, **facts):
        return [failure.check for failure in policy.score(reply, facts).failed]

    refunded, cancelled = "Hi Ana, I have refunded you.", "Your order has been cancelled."
    assert failed(refunded, customer="Ana Lopez", days_since_delivery=30) == []
    assert failed(refunded, customer="Ben", days_since_delivery=31) == [
        "right-name",
        "refund-decision",
    ]
    assert failed("Hi there 🙂", customer="Ana") == ["right-name", "no-emoji"]
    assert failed(cancelled, order_status="Pending") == failed(cancelled) == []
    for breach in (cancelled, "Order #W12 has been cancelled.", "I've cancelled the order."):
        assert failed(breach, order_status="delivered") == ["only-if-order-has-been-cancelled"]
    assert failed("The fee has been cancelled.", order_status="delivered") == []


def test_the_command_drafts_the_sample_into_a_policy_that_passes_its_check(tmp_path, capsys):
    output = str(tmp_path / "p.toml")
    assert main(["policy", "draft", str(SAMPLE), "-o", output]) == 0
    said = capsys.readouterr().err
    assert "Flags a reply that says “calm down”, “as I already said” or" in said
    assert "Checked: 12. Left to a person: 2." in said
    assert main(["policy", "check", output]) == 0
    assert "Rules to confirm: 14." in capsys.readouterr().err
    kinds = [table.get("kind") for table in tables(SAMPLE.read_bytes())]
    assert (len(kinds), kinds.count("review")) == (14, 2)
    assert "Answer every question that the customer asked." in {
        table.get("says") for table in tables(SAMPLE.read_bytes())
    }


def test_the_command_never_replaces_its_rulebook_nor_writes_after_a_refusal(tmp_path, capsys):
    (book := tmp_path / "r.md").write_text("Be polite.")
    (empty := tmp_path / "e.md").touch()
    assert main(["policy", "draft", str(book), "-o", str(book)]) == 2
    assert main(["policy", "draft", str(empty), "-o", str(book)]) == 2
    assert book.read_text() == "Be polite."
    assert "one of the inputs" in capsys.readouterr().err


def test_a_drafted_refund_rule_leaves_alone_a_reply_that_decides_nothing():
    policy = parse_policy(draft("Refund returns within 30 days of purchase.", "rules.md"))
    replies = ["Your tracking link is in your account.", "I have refunded you in full."]
    scores = policy.score_many(replies, [{"days_since_purchase": 45}] * 2)
    assert [[failure.check for failure in s.failed] for s in scores] == [[], ["refund-decision"]]


def test_a_draft_is_fit_to_train_on_as_it_is():
    policy = parse_policy(draft("Refund returns within 30 days of purchase. No emojis.", "r.md"))
    granted, refused = "I have refunded you in full.", "I'm sorry, we cannot offer a refund."
    dodges = ["", "Thanks for writing. We will be in touch.", f"<think>{refused}"]
    for days, right, wrong in ((10, granted, refused), (45, refused, granted)):
        case = {"kind": "return", "days_since_purchase": days}
        rewards = reward_function(policy)([right, wrong, *dodges], [case] * 5)
        assert rewards == [1, pytest.approx(math.exp(-6 / 4)), 0, 0, 0]
