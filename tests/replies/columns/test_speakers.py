import pytest

from policylab.replies.grading import Batch
from policylab.replies.mapping import Mapping
from tests.replies.reading import HELP, NO, POLICY, graded, layout, problem, read, source, texts

TEAM = ["Sam Reed", "Lee Wong", "Kim Das", "Al Oro"]
MONTH = "Ticket ID,Author,Body\n" + "".join(
    f"{n},Customer no{n},{HELP}\n{n},{TEAM[n % 4]},{NO}\n" for n in range(60)
)


def test_the_whole_files_speakers_are_offered_most_turns_first():
    replies, batch = read("a.csv", MONTH)
    assert (replies, list(batch.reading.problems[0].choices)[:4]) == ([], TEAM)
    assert "and 24 more" in problem("a.csv", MONTH)
    speakers = layout("a.csv", MONTH).speakers
    assert (len(speakers), speakers[0]) == (64, ("Sam Reed", "customer", 15, NO, False, True))


def test_those_who_are_not_picked_are_counted_and_named_but_not_in_the_notes():
    replies, batch = read("a.csv", MONTH, agents=["sam  reed", "Lee Wong"])
    assert {each.agent for each in replies} == set(TEAM[:2])
    assert batch.notes()[0] == "Left out: turns of people who were not picked as the team's (90)."
    assert batch.reading.strangers.most_common(2) == [("Kim Das", 15), ("Al Oro", 15)]
    assert "Customer no" not in " ".join(batch.notes())


def test_a_file_with_none_of_the_team_in_it_asks_again():
    batch = Batch(POLICY, mapping=Mapping().with_speakers(TEAM))
    later = source("b.csv", f"Ticket ID,Author,Body\n1,Ana,{HELP}\n1,Jo New,{NO}")
    assert len(list(batch.grade([source("a.csv", MONTH), later]))) == 60
    assert [(each.file, list(each.choices)) for each in batch.reading.problems] == [
        ("b.csv", ["Ana", "Jo New"])
    ]


def test_assignees_and_requesters_explain_the_authors():
    table = f"Ticket,Requester,Assignee,Author,Body\n1,Ana,Sam,Ana,{HELP}\n1,Ana,Sam,Lee,{NO}\n2,Ben,Lee,Ben,{HELP}"
    assert [(r.agent, r.case.message, r.customers) for r in graded("a.csv", table)] == [
        ("Lee", HELP, ("Ana",))
    ]


@pytest.mark.parametrize(
    "pick", ["@shop.example", "Sam Reed", "SAM@shop.example", "Sam Reed <sam@shop.example>"]
)
def test_a_name_with_an_address_answers_to_either(pick):
    table = f"From,Body\nAna <ana@notshop.example>,{HELP}\nSam Reed <sam@shop.example>,{NO}"
    assert texts("a.csv", table, agents=[pick]) == [NO]


ROLES = f"Ticket,Role,Agent name,Days late,Body\n1,agent,Sam,2,Let me look.\n1,agent,Lee,2,{NO}"


@pytest.mark.parametrize("picks", [{"agents": ["Sam"]}, {"mapping": Mapping(agents=("Sam",))}])
def test_picking_an_agent_changes_what_is_shown_and_no_verdict(picks):
    replies, batch = read("a.csv", ROLES, **picks)
    assert [each.score for each in replies] == [graded("a.csv", ROLES)[0].score]
    assert batch.reading.accounts[0].left_out == {"replies of agents who were not picked": 1}


@pytest.mark.parametrize(
    ("table", "pick"), [(f"reply\n{NO}", "Sam"), (f"agent,reply\nSam,{NO}", "@shop.example")]
)
def test_a_pick_that_cannot_apply_is_not_ignored_in_silence(table, pick):
    replies, batch = read("a.csv", table, agents=[pick])
    assert len(replies) == 1
    assert "a.csv names nobody who was picked, so all its replies are graded." in batch.notes()


@pytest.mark.parametrize(
    ("heading", "customer", "agent"),
    [
        ("Direction", "Inbound", "Outbound"),
        ("inbound", "True", "False"),
        ("is_agent", "0", "1"),
        ("Entry", "Customer message", "Agent reply"),
        ("Sender type", "visitor", "bot"),
    ],
)
def test_a_column_that_tells_the_sides_apart_is_found(heading, customer, agent):
    assert texts("a.csv", f"{heading},Text\n{customer},{HELP}\n{agent},{NO}") == [NO]


@pytest.mark.parametrize(
    ("heading", "customer", "agent"),
    [
        ("Name", "Ana", "Sam"),
        ("Source", "Portal", "Desk"),
        ("message_type", "0", "1"),
        ("Role", "contact", "user"),
    ],
)
def test_labels_that_take_turns_within_a_ticket_are_asked_about(heading, customer, agent):
    table = f"Ticket,{heading},Text\n1,{customer},{HELP}\n1,{agent},{NO}"
    assert "who is on the team" in problem("a.csv", table)
    assert texts("a.csv", table, agents=[agent]) == [NO]


def test_a_bot_is_not_the_team_where_there_are_people():
    table = f"Ticket,Role,Text\n1,customer,{HELP}\n1,bot,One moment.\n1,agent,{NO}"
    assert texts("a.csv", table) == [NO]
    assert texts("a.csv", table, agents=["bot"]) == ["One moment.", NO]


def test_a_program_among_the_agents_is_known_by_its_name():
    names = ["Answer Bot", "System", "Fin AI Agent", "Jo Talbot", "Ai Sato"]
    table = "Agent,Reply\n" + "".join(f"{name},{NO}\n" for name in names)
    assert [each.agent for each in graded("a.csv", table)] == names[3:]
    assert [each.agent for each in graded("a.csv", f"Agent,Reply\nHelp Bot,{NO}")] == ["Help Bot"]


def test_a_user_beside_a_contact_is_asked_about_though_there_are_notes_and_bots():
    turns = [("contact", HELP, False), ("bot", "Wait.", False), ("user", "Hm.", True)]
    records = [
        {"content": text, "private": private, "sender": {"type": side}}
        for side, text, private in (*turns, ("user", NO, False))
    ]
    assert "who is on the team" in problem("a.json", records)
    assert texts("a.json", records, agents=["user"]) == [NO]


def test_a_label_beside_the_customers_is_asked_about_under_any_heading():
    records = [{"origin": "shopper", "text": HELP}, {"origin": "store", "text": NO}]
    assert '"store"' in problem("a.json", records)
    assert texts("a.json", records, agents=["store"]) == [NO]


@pytest.mark.parametrize("header", ["Email,Message", "Assignee,Body", "Ticket,Body", "Name,Text"])
def test_texts_that_could_be_anybodys_are_asked_about(header):
    table = f"{header}\nT1,{HELP}\nT1,{NO}"
    assert "it does not say who wrote each row" in problem("a.csv", table)
    assert texts("a.csv", table, columns=[header.partition(",")[2]]) == [HELP, NO]


@pytest.mark.parametrize("header", ["Agent,Body", "Email,Reply", "Amount,Text"])
def test_replies_beside_their_agent_or_their_facts_are_not(header):
    assert texts("a.csv", f"{header}\n12,{NO}") == [NO]
