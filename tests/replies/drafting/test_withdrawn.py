"""Text that a rulebook still holds, but has struck through, hidden or deleted."""

import pytest

from tests.replies.drafting.test_drafts import docx, run, tables

IN_FORCE = ["Keep replies under 90 words."]
STYLES = (
    '<w:style w:styleId="Gone"><w:rPr><w:dstrike/></w:rPr></w:style>'
    '<w:style w:styleId="Old"><w:basedOn w:val="Gone"/></w:style>'
    '<w:style w:styleId="Loop"><w:basedOn w:val="Loop"/><w:rPr><w:vanish/></w:rPr></w:style>'
)


def sources(content, file="r.md"):
    return [table["source"] for table in tables(content, file)]


@pytest.mark.parametrize(
    "withdrawn",
    [
        *(run("{}", f"<w:{mark}/>") for mark in ("strike", "dstrike", "vanish")),
        *(run("{}", f'<w:rStyle w:val="{style}"/>') for style in ("Gone", "Old", "Loop")),
        *(f"<w:{change}>{run('{}')}</w:{change}>" for change in ("del", "moveFrom")),
    ],
)
def test_word_leaves_out_a_withdrawn_rule_or_word(withdrawn):
    whole, word = withdrawn.format("No emojis."), withdrawn.format("50 ")
    body = f"<w:p>{whole}</w:p><w:p>{run('Keep replies under ')}{word}{run('90 words.')}</w:p>"
    assert sources(docx(body, styles=STYLES), "r.docx") == IN_FORCE


def test_a_paragraphs_style_withdraws_all_of_it_but_what_is_switched_back():
    runs = run("No emojis. ") + run(IN_FORCE[0], '<w:dstrike w:val="0"/>')
    body = f'<w:p><w:pPr><w:pStyle w:val="Old"/></w:pPr>{runs}</w:p>'
    assert sources(docx(body, styles=STYLES), "r.docx") == IN_FORCE


@pytest.mark.parametrize(
    "withdrawn", ["~~{}~~", "<s>{}</s>", '<del class="old">{}</del>', "<!-- {} -->", "**~~{}~~**"]
)
def test_markdown_leaves_out_a_withdrawn_rule_or_word(withdrawn):
    wrapped, word = withdrawn.format("No emojis,\n   and no links." * 30), withdrawn.format("50")
    assert sources(f"1. {wrapped}\n2. Keep replies under {word} 90 words.") == IN_FORCE


def test_a_chat_apps_strike_is_left_out_and_a_tilde_for_about_is_kept():
    assert sources(f"- ~No emojis.~\n- N\u0336o\u0336\n- {IN_FORCE[0]}") == IN_FORCE
    assert sources(rule := "Aim for ~50 words, or ~80 in email.") == [rule]
