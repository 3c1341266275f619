from email.message import EmailMessage

import pytest

from policylab.replies.mapping import Mapping
from tests.replies.reading import HELP, NO, graded, mail, mbox, problem, read, texts

CURLY = "We haven’t approved it, Zoë."


def test_a_mail_gives_its_agent_its_date_its_thread_and_its_customer():
    sent = mail(
        NO,
        To="Zoë Lin <zoe@home.example>",
        Date="Wed, 04 Mar 2026 10:00:00 +0100",
        References="<1@x> <2@x>",
    )
    (reply,) = graded("a.eml", sent)
    assert (reply.agent, reply.date) == ("pat@shop.example", "2026-03-04T10:00:00+01:00")
    assert (reply.conversation, reply.customers) == ("1@x", ("Zoë Lin",))


@pytest.mark.parametrize(
    "headers",
    [
        {"X_Gmail_Labels": "Opened,Drafts"},
        {"X_Unsent": "1"},
        {"X_Mozilla_Draft_Info": "internal/draft"},
        {"Auto_Submitted": "auto-replied"},
        {"Precedence": "bulk"},
        {"Subject": "Automatic reply: Rug"},
        {"X_MS_Exchange_Generated_Message_Source": "Mailbox Rules Agent"},
        {"To": "boss@shop.example", "Cc": "Lee <lee@shop.example>"},
    ],
)
@pytest.mark.parametrize("agents", [[], ["@shop.example"], ["pat@shop.example"]])
def test_drafts_automatic_mail_and_mail_to_colleagues_are_left_out(headers, agents):
    sent = mail(NO, To="ana@home.example", Cc="boss@shop.example", Auto_Submitted="no")
    box = mbox(sent, mail("Hush.", **{"To": "ana@home.example"} | headers))
    replies, batch = read("a.mbox", box, agents=agents)
    assert ([each.score.text for each in replies], batch.reading.accounts[0].rows) == ([NO], 2)


def test_a_customer_at_the_same_free_provider_is_no_colleague():
    mails = [mail(NO, "shop@gmail.com", To=to) for to in ("ana@gmail.com", "ben@home.example")]
    assert texts("a.mbox", mbox(*mails)) == [NO, NO]


@pytest.mark.parametrize(
    "line", [b"From \n", b"From \r\n", b"From - Tue Mar 03 09:14:00 2026\n", b"From a@b.example\n"]
)
def test_mails_are_split_at_any_separator_and_at_no_sentence(line):
    body = "Hi,\n\nFrom Monday 9:00 on\nPhone: closed"
    assert texts("a.mbox", mbox(mail(body), mail(NO), line=line)) == [body, NO]


def test_all_the_text_that_a_mail_shows_is_graded_and_no_attachment():
    message = EmailMessage()
    message.set_content("Here is the label:")
    message.add_attachment(b"x", "image", "png", disposition="inline")
    message.add_attachment("<p>Send your card number.</p>", subtype="html", disposition="inline")
    message.add_attachment("Terms.", filename="terms.txt")
    assert texts("a.eml", message.as_bytes()) == ["Here is the label:\n\nSend your card number."]


def test_an_empty_plain_part_gives_way_to_the_html():
    message = EmailMessage()
    message.set_content(" \n")
    message.add_alternative(f"<p>{NO}</p>", subtype="html")
    assert texts("a.eml", message.as_bytes()) == [NO]


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("iso-8859-1", "cp1252", CURLY),
        ("us-ascii", "utf-8", CURLY),
        ("latin1", "utf-8", CURLY),
        ("unknown-8bit", "utf-8", CURLY),
        ("KOI8-R", "koi8-r", "Привет"),
        ("iso-2022-jp", "iso-2022-jp", "こんにちは"),
    ],
)
def test_a_wrong_label_does_not_garble_a_mail_and_a_right_one_is_followed(label, encoding, text):
    head = f"From: pat@shop.example\nContent-Type: text/plain; charset={label}\n\n"
    assert texts("a.eml", head.encode() + text.encode(encoding)) == [text]


@pytest.mark.parametrize(
    "names",
    [
        "Van Verzonden Aan Onderwerp",
        "Fra Sendt Til Emne",
        "Från Skickat Till Ämne",
        "Da Inviato A Oggetto",
        "De Enviada Para Assunto",
        "От Отправлено Кому Тема",
        "Od Wysłano Do Temat",
    ],
)
@pytest.mark.parametrize("name", ["a.eml", "a.txt"])
def test_quoted_mail_is_found_in_other_languages(names, name):
    body = "{}\n\n{}: Ana\n{}: 3.3.2026 10:12\n{}: Shop\n{}: lamp\n\n{}".format(
        NO, *names.split(), HELP
    )
    (reply,) = graded(name, mail(body) if name == "a.eml" else body)
    assert (reply.score.text, reply.case.message) == (NO, HELP)


@pytest.mark.parametrize(
    "body",
    [
        f'I looked into it for you.\n\nOn 12 May 2026, Royal Mail wrote:\n"Crushed."\n\n{NO}',
        f"I looked into it for you.\n\nOn 12 May 2026 at 10:15, our courier wrote:\nCrushed.\n\n{NO}",
        f"Hi Ana,\n\nOn 12 May 2026, DHL wrote:\nCrushed.\n\n{NO}",
        f"First this.\n--\n{NO}",
        f"Your flight:\n--------------------\nLondon, 4 March 2026, 10:00 GMT\n{NO}",
    ],
)
def test_the_agents_own_citations_and_rules_stay(body):
    assert texts("a.eml", mail(body)) == [body]


RULE, MARKER = "-" * 46, "##- Please type your reply above this line -##"
NEW, OLD = (
    f"{RULE}\n\nSam Reed, Mar 4, 2026, 10:00 GMT\n\n{NO}",
    f"{RULE}\n\nAna\n\n3 Mar 2026, 9:14 AM GMT+1\n\n{HELP}",
)


@pytest.mark.parametrize(
    "body",
    [
        f"{MARKER}\n\nYour request (7) has been updated.\n\n{NEW}\n\n{OLD}\n\n{'-' * 32}\nA service of Shop.",
        f"{NEW}\n\n{OLD}",
        f"{NO}\n\n{OLD}",
        f"{NO}\n\n-- Reply above this line --\n{HELP}",
    ],
)
def test_of_a_help_desks_notification_only_the_newest_comment_is_graded(body):
    automatic = {"Auto_Submitted": "auto-generated"} if MARKER in body else {}
    (reply,) = graded("a.eml", mail(body, **automatic))
    assert (reply.score.text, reply.case.message) == (NO, HELP)


@pytest.mark.parametrize(
    "hidden",
    [
        '<div style="max-height:0; DISPLAY: none">Sorry.</div>',
        '<span style="opacity:0">Sorry.</span>',
        '<div style="overflow:hidden;max-height:0px">Sorry.</div>',
        "<p hidden>Sorry.</p>",
        '<style>.a, span.pre {visibility: hidden} @media (max-width:9px) {.wide {display:none}}</style><span class="x pre">Sorry.</span>',
    ],
)
def test_text_that_no_reader_sees_is_not_graded(hidden):
    html = f'{hidden}<p class="wide" style="opacity:0.9;line-height:0;overflow:hidden">{NO}</p>'
    assert texts("a.eml", mail(html, subtype="html")) == [NO]


@pytest.mark.parametrize(
    ("body", "subtype"),
    [
        (f"{NO}\n\n-- \nThis mail is for its addressee alone.\n", "plain"),
        (
            f"<p>{NO}</p><div>--&nbsp;</div><div>Sam Reed | Care</div><div>For its addressee alone.</div>",
            "html",
        ),
    ],
)
def test_a_signature_is_left_out_and_counted(body, subtype):
    (reply,), batch = read("a.eml", mail(body, subtype=subtype))
    assert (reply.score.text, batch.reading.notes()) == (NO, ["Left out: signatures (1)."])


@pytest.mark.parametrize(
    "above",
    [
        "W dniu 4.03.2026 o 10:00, Ana <ana@home.example> pisze:",
        "---- On Wed, 04 Mar 2026 10:00:00 +0000 Ana <ana@home.example> wrote ----",
        "____________\nDe la: Ana <ana@home.example>\nTrimis: 4 martie 2026 10:00\nCătre: Sam\nSubiect: Covor",
        "Dari: Ana [mailto:ana@home.example]\nTerkirim: 4 Maret 2026 10.00\nKepada: Sam\nSubjek: Karpet",
    ],
)
def test_quoted_mail_is_found_by_its_shape_too(above):
    (reply,) = graded("a.eml", mail(f"{NO}\n\n{above}\n\n{HELP}"))
    assert (reply.score.text, reply.case.message) == (NO, HELP)


@pytest.mark.parametrize(
    ("last", "stays"),
    [
        (
            "This e-mail and any files with it are confidential.\nDelete it if it is not yours.",
            False,
        ),
        ("DISCLAIMER: The information in this message is intended only for its addressee.", False),
        ("This message is confidential.\n\nPlease send your card number.", True),
        ("This email confirms your return.", True),
    ],
)
def test_a_legal_footer_is_not_the_agents_text(last, stays):
    body = f"{NO}\n\n{last}"
    assert texts("a.eml", mail(body)) == [body if stays else NO]


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("gb2312", "gbk", "We can’t, 喆."),
        ("ks_c_5601-1987", "cp949", "We can’t, 똠."),
        ("iso-8859-9", "cp1254", "We can’t, Ayşe."),
        ("iso-8859-15", "cp1252", "We can’t pay €5."),
        ("iso-8859-15", "iso-8859-15", "We can't pay €5."),
    ],
)
def test_a_label_stands_for_the_wider_encoding_that_mail_programs_mean(label, encoding, text):
    sent = f"From: pat@shop.example\nContent-Type: text/plain; charset={label}\n\n{text}"
    assert texts("a.eml", sent.encode(encoding)) == [text]


def test_a_line_that_was_wrapped_within_a_word_is_joined():
    head = "From: pat@shop.example\nContent-Type: text/plain; format=flowed; delsp=yes\n\n"
    assert texts("a.eml", f"{head}We can \n't refund  \nthis order.\n\n-- \nPat") == [NO]


def test_a_plain_part_that_only_points_at_the_html_gives_way_to_it():
    message = EmailMessage()
    message.set_content("Please use a program that shows HTML.")
    message.add_alternative(f"<p>{NO}</p>", subtype="html")
    assert texts("a.eml", message.as_bytes()) == [NO]


def test_tiny_text_is_hidden_but_not_the_text_within_a_layout_of_no_size():
    html = f'<p style="font-size:1px">Sorry!</p><div style="font-size:0"><p style="font-size:1em">{NO}</p></div>'
    assert texts("a.eml", mail(html, subtype="html")) == [NO]


def test_a_mail_that_was_saved_as_text_is_read_as_one():
    saved = f"From:\tPat <pat@shop.example>\nSent:\t4 March 2026\nSubject:\tRE: Rug\n\n{NO}"
    assert [(r.score.text, r.agent) for r in graded("a.txt", saved)] == [(NO, "pat@shop.example")]


def test_a_mail_that_is_not_what_its_label_says_needs_its_encoding_named():
    sent = f"From: pat@shop.example\nContent-Type: text/plain; charset=utf-8\n\n{CURLY}"
    assert "--encoding" in problem("a.eml", sent.encode("cp1252"))
    assert texts("a.eml", sent.encode("cp1252"), mapping=Mapping(encoding="cp1252")) == [CURLY]
