"""Chats that were saved as text: in a file of their own, or one in each row of a table."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.replies.reading import HELP, NO, YES, graded, layout, problem, read, texts


@pytest.mark.parametrize(
    "log",
    [
        f"Customer: {HELP}\nAgent: {NO}\nCustomer: Oh.",
        f"Chat 4471\r\n\r\n**Visitor:** {HELP}\r\n**Bot:** Wait.\r\n**Support:** {NO}\r\n",
        f"Ana (customer): {HELP}\nSam (agent): {NO}",
        f"[10:00] Client: {HELP}\n[10:01] Shop Bot: Wait.\n[10:02] Agent:\n{NO}",
    ],
)
def test_only_the_agents_turns_of_a_chat_are_graded(log):
    (reply,) = graded("a.txt", log)
    assert (reply.score.text, reply.case.message) == (NO, HELP)


@pytest.mark.parametrize(
    "line",
    ["[14/03/2026, 10:00:01] {}: {}", "3/14/26, 9:05 AM - {}: {}", "{} (2026-03-14 10:00): {}"],
)
def test_names_with_times_are_asked_about(line):
    reply = f"{NO}\nReason: final sale"
    log = "\n".join(line.format(*turn) for turn in (("Ana", HELP), ("Sam Reed", reply)))
    assert "who is on the team" in problem("a.txt", log)
    (only,) = graded("a.txt", log, agents=["Sam Reed"])
    assert (only.score.text, only.agent, only.date[:10]) == (reply, "Sam Reed", "2026-03-14")


@pytest.mark.parametrize(
    "reply",
    [
        "Agent: Sam\nCustomer: Ana Ruiz\n\nHi Ana, it is on its way.",
        "Hi Ana, here is its journey:\n09:15 Depot: left\n11:40 Courier: on the van",
        f"Hi Ana,\n\nCustomer: {HELP}\nAgent: {NO}",
        "Order: 12\nTotal: $5",
    ],
)
def test_a_reply_with_colons_is_no_chat(reply):
    assert texts("a.txt", reply) == [reply]


def test_a_column_of_transcripts_is_cut_into_turns_and_every_turn_is_counted():
    table = (
        "Chat ID,Agent,Date,Transcript\n"
        f'7,Sam,2026-03-04,"(10:00:01) Ana: {HELP}\n(10:00:20) Sam: {NO}"\n'
        f'8,Lee,2026-03-05,"Visitor: {HELP}\nAgent: {YES}"\n'
        "9,Lee,2026-03-05,Missed chat\n"
    )
    replies, batch = read("a.csv", table)
    assert [(r.score.text, r.agent, r.date, r.conversation, r.source) for r in replies] == [
        (NO, "Sam", "2026-03-04", "7", "a.csv, row 2, turn 2"),
        (YES, "Lee", "2026-03-05", "8", "a.csv, row 3, turn 2"),
    ]
    assert (batch.reading.accounts[0].rows, replies[0].customers) == (5, ("Ana",))
    assert layout("a.csv", table).question is None


BRAM, TESSA = "Bram Velde", "Tessa Okoro"
TURNS = [(BRAM, "It is your fault."), (TESSA, YES), (BRAM, "When?"), (TESSA, "In five days")]
LINES = [
    "[14/03/2026, 4:00:10 p.m.] {}: {}",
    "\u200e[14/03/26, 4:00:10\u202fPM] ~\u202f{}: {}",
    "[14.3.2026, 16.00.10] {}: {}",
    "[16:00, 14/03/2026] {}: {}",
    "[2026/03/14 午後4:00:10] {}: {}",
    "14.3.2026 klo 16.00 - {}: {}",
    "14/3/26, 4:00 p.\u00a0m. - {}: {}",
    "14.03.26, 4:00 nachm. - {}: {}",
    "14/03/2026 16 h 00 - {}: {}",
    "14-03-2026 16:00 – {}: {}",
    "2026. 3. 14. 오후 4:00, {} : {}",
    "March 14, 2026 at 4:00 PM {}: {}",
    "2026-03-14T16:00:10.123+01:00 {}: {}",
    "[14.03.2026 16:00] {}\n{}\n",
    "{}, [14.03.2026 16:00]\n{}\n",
    "{} — 14/03/2026 16:00\n{}",
    "{} (Sat, 3/14/2026, 04:00:10 pm Europe/London)\n{}\n",
    "Mar 14, 2026  4:00:10 PM (Read by you after 2 seconds)\n{}\n{}\n",
    "From: {}\nType: message\nSent: Sat, 14 Mar 2026 16:00:10 +0100\n\n{}\n",
]
UNDATED = [
    "16:00\t{}\t{}",
    "4.00 pm {}: {}",
    "[16.00] {}: {}",
    "16.00 {}: {}",
    "4pm {}: {}",
    "16h00 - {} : {}",
    "Sat 14 Mar 16:00 {}: {}",
    "\u200f١٤\u200f/٣، ٤:٠٠ م - {}: {}",
    "1. {}: {}",
    "{} (2 hours ago): {}",
    "{} said: {}",
    "{}:{}",
    "04:00 PM | {} from Larkfield: {}",
    "16:00:10 From {} to Everyone:\n\t{}",
    "[16:00] <{}> {}",
    "[{}] [4:00 PM] {}",
    "( 1m 5s ) {}: {}",
    "{} [4:00 PM]: {}",
    "{}  4:00 PM\n{}",
    "{}\n  4:00 PM\n{}",
    "{}: {}",
    "**{}:** {}\n",
    "{}:\n{}\n",
    "<{}> {}",
    "{} - {}",
    "{}\n{}\n",
]


@pytest.mark.parametrize("line", LINES + UNDATED)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_apps_way_to_start_a_turn_is_known(line, newline):
    log = "\n".join(line.format(*turn) for turn in TURNS).replace("\n", newline)
    assert "who is on the team" in problem("a.txt", log)
    replies = graded("a.txt", log, agents=[TESSA])
    assert [(each.case.message, each.score.text) for each in replies] == [
        ("It is your fault.", YES),
        ("When?", "In five days"),
    ]
    assert {each.date and each.date[:16] for each in replies} == {
        "2026-03-14T16:00" if line in LINES else None
    }


@pytest.mark.parametrize(
    ("log", "agent"),
    [
        (f"Bram: {HELP}\nTessa: {NO}", "Tessa"),
        (f"bram_v: {HELP}\ntessa: {NO}\nbram_v: ok", "tessa"),
        (f"bram velde: {HELP}\ntessa okoro: {NO}", "tessa okoro"),
        (f"Bram Best: help\nTessa Price: {NO}", "Tessa Price"),
        (f"Here is the chat:\nBram: {HELP}\nTessa: {NO}\nBram: Oh.", "Tessa"),
        (f"Participants:\nBram, Tessa\n[10:00] Bram: {HELP}\n[10:01] Tessa: {NO}", "Tessa"),
        (f"Customer: {HELP}\nTessa: {NO}", "Tessa"),
        (f"Chat with Bram\n\nBram van Velde: {HELP}\nAgent: {NO}", "Agent"),
        (f"+31 6 5555 0101: {HELP}\nMe: {NO}", "Me"),
        (f"{BRAM}\n{HELP}\n\n{TESSA}\n{NO}", TESSA),
    ],
)
def test_bare_names_do_not_give_the_customers_words_to_the_agent(log, agent):
    assert "who is on the team" in problem("a.txt", log)
    assert texts("a.txt", log, agents=[agent]) == [NO]
    assert texts("a.csv", f'Reply\n"{log}"\nA.\nB.', agents=[agent]) == [NO, "A.", "B."]


@pytest.mark.parametrize(
    "reply",
    [
        "Status: Your order has left us.\nNext step: Sign for it at the door.",
        "We have two ways to send it.\nStandard: It takes five days.\nExpress: It takes one day.",
        "Hi Ana\n\nIt is on its way.\n\nKind Regards\nSam Reed\nLarkfield Support",
        "Dear Ana\nHere are our hours\nMonday 09:00\nto noon\nTuesday 10:00\nto noon",
        "12.50 Lamp: refunded\n30.00 Rug: not refunded",
        "## Return Instructions\nPack it.\n\n## Warranty Terms\nIt has two years.",
        "Lamp - refunded in full\nRug - not refunded",
    ],
)
def test_a_reply_with_labels_or_short_lines_is_no_chat(reply):
    assert texts("a.txt", reply) == [reply]


def test_a_time_or_a_label_within_a_message_starts_no_turn():
    reply = "Its journey:\n09:15 Depot: left\n10:00 is when it comes\nWarranty: two years"
    log = f"14/03/2026, 16:00 - {BRAM}: {HELP}\n14/03/2026, 16:01 - {TESSA}: {reply}"
    assert texts("a.txt", log, agents=[TESSA]) == [reply]


@pytest.mark.parametrize(
    "notice",
    [
        "<Media omitted>",
        "<Medien ausgeschlossen>",
        "<Médias omis>",
        "You deleted this message",
        "Se eliminó este mensaje.",
        "null",
        "Missed voice call",
        "IMG-20260314-WA0001.jpg (file attached)",
        "location: https://maps.example/?q=1,2",
        "\u200eBild weggelassen",
        "\u200e<attached: 00000012-PHOTO-2026-03-14.jpg>",
        "Label.pdf • \u200e2 pages \u200edocument omitted",
        "image omitted",
        "[Sticker]",
        "POLL:\nWhich one?\nOPTION: The lamp (0 votes)",
        "Liked “It is your fault.”",
    ],
)
@pytest.mark.parametrize("edited", ["<This message was edited>", "\u200e<Сообщение изменено>"])
def test_an_apps_own_words_are_no_reply(notice, edited):
    said = [
        "Messages and calls are end-to-end encrypted. Tap to learn more.",
        f"{BRAM}: {HELP}",
        f"{TESSA}: {notice}",
        f"{TESSA}: {NO} {edited}",
        f"Your security code with {BRAM} changed. Tap to learn more.",
        f'{BRAM} changed the subject to "Lamp: cracked"',
    ]
    replies, batch = read(
        "a.txt", "\n".join(f"14/03/2026, 16:00 - {s}" for s in said), agents=[TESSA]
    )
    assert ([each.score.text for each in replies], batch.reading.accounts[0].rows) == ([NO], 6)


def test_lines_days_and_quoted_messages_are_understood():
    log = (
        "[LINE] Chat history with Bram\nSaved on: 2026/03/16 09:00\n\n2026/03/14(Sat)\n"
        f'16:00\tBram\t{HELP}\n16:01\tTessa\t"Hi,\nno."\n16:02\t\tTessa unsent a message.\n'
        f"16:03\tTessa\tOne moment.\n\n2026/03/15(Sun)\n09:00\tTessa\t{NO}"
    )
    assert [(each.date, each.score.text) for each in graded("a.txt", log, agents=["Tessa"])] == [
        ("2026-03-14T16:01:00", "Hi,\nno."),
        ("2026-03-14T16:03:00", "One moment."),
        ("2026-03-15T09:00:00", NO),
    ]


def test_a_chat_in_which_only_one_speaks_is_asked_about():
    assert "who is on the team" in problem("a.txt", f"14/03/2026, 16:00 - Bram: {HELP}\n")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", f"2026.03.14 Saturday\n16:00 Bram {HELP}\n16:01 Tessa {NO}", "looks like a chat"),
        ("a.html", f'<div class="from_name">Bram</div><div class="text">{HELP}</div>', "Telegram"),
    ],
)
def test_a_chat_that_cannot_be_read_is_refused(name, content, cause):
    assert cause in problem(name, content)


def test_turns_that_stand_apart_are_not_so_many_replies():
    turns = [f"Bram: {HELP}", f"Tessa: {NO}"]
    assert texts("a.txt", "\n---\n".join(turns), agents=["Tessa"]) == [NO]
    assert "start with its speaker" in problem("a.json", turns)
    assert "start with its speaker" in problem("a.csv", "\n".join(["Text", *turns]))
    assert texts("a.json", turns, columns=["reply"]) == turns


SAID = st.sampled_from([YES, NO, "ok", "At 10:30: yes", "One\ntwo", "$4.50 - paid", "Note: it is"])


@given(
    st.sampled_from(LINES[:13]),
    st.lists(st.tuples(st.sampled_from([BRAM, TESSA]), SAID), max_size=6),
)
def test_any_dated_chat_gives_back_what_its_agent_wrote(line, turns):
    turns = [*turns, (TESSA, NO)]
    log = "\n".join(line.format(*turn) for turn in turns)
    assert texts("a.txt", log, agents=[TESSA]) == [text for who, text in turns if who == TESSA]


@pytest.mark.parametrize(
    "sent", ["<Media omitted>\n{}", "IMG-1.jpg (Datei angehängt)\n{}", "{} \u200eimage omitted"]
)
def test_a_pictures_caption_is_a_reply(sent):
    log = f"14/03/2026, 16:00 - {BRAM}: {HELP}\n14/03/2026, 16:01 - {TESSA}: {sent.format(NO)}"
    assert texts("a.txt", log, agents=[TESSA]) == [NO]
