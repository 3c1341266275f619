"""Rules that are matched by meaning. No wording here is among those that the adapter was fitted to."""

from collections import defaultdict

import pytest

from policylab import meaning
from policylab.meaning import files, wordings
from policylab.meaning.library import library, library_text, read_entries
from policylab.meaning.training.rule_wordings import labelled
from policylab.replies.drafting.adoption import with_proposals
from policylab.replies.drafting.policy_text import draft, drafted_rules
from policylab.replies.drafting.proposals import Act, Proposal, wanted_by
from policylab.replies.drafting.wording import wording
from policylab.scorer.conversation import AGENT, CUSTOMER
from policylab.scorer.file.loading import parse_policy
from policylab.scorer.meanings import Alike, Meaning, ReaderError, Sought, catalogue

# This reader knows a subject by one word, whatever else is said, so only grammar can hold a rule back.
SUBJECTS = {
    "manager": "if_customer asks-for-a-manager",
    "you quote": "if_agent quoting-a-price",
    "swear": "forbid swearing",
    "flirt": "forbid flirting",
    "discount": "forbid compensation",
    "blame": "forbid blame",
    "greet": "require greeting",
    "thank": "require thanks",
    "escalate": "require escalation",
    "kettle": "background",
}


def by_keyword(pairs, _):
    def answer(text):
        label = next((label for word, label in SUBJECTS.items() if word in text), "other")
        return defaultdict(float, {"other": 0.0, label: 0.99})

    return [answer(text) for _, text in pairs]


def became(rulebook, **reader):
    def gist(values):
        triggers = [f"{key}={values[key][0]}" for key in values if key.startswith("if_")]
        return " ".join(
            [values["kind"], (values.get("meanings") or values["patterns"])[0], *triggers]
        )

    _, rules, _ = drafted_rules(rulebook, "r.md", **reader)
    each = ([*(gist(f.values) for f in r.found), *(["review"] if r.rest else [])] for r in rules)
    return ", ".join(" + ".join(gists) for gists in each)


ON_REQUEST = "require escalation if_customer=asks-for-a-manager"


@pytest.mark.parametrize(
    ("rulebook", "expected"),
    [
        ("Agents must not swear.", "forbid swearing"),
        ("Swearing is not allowed.", "forbid swearing"),
        ("Did the agent swear?", "forbid swearing"),
        ("Never swear or flirt.", "forbid swearing + forbid flirting"),
        ("Greet them and check the date.", "require greeting + review"),
        ("Don't forget to greet them.", "require greeting"),
        ("When they ask for a manager, escalate.", ON_REQUEST),
        ("Escalate if they ask for a manager.", ON_REQUEST),
        ("Customers who ask for a manager must be escalated.", ON_REQUEST),
        ("When they ask for a manager:\n- Escalate.", ON_REQUEST),
        ("Whenever you quote, do not offer a discount.", "forbid compensation if_agent=quoting-a-price"),
        ("If they want a manager, no exclamation marks.", "forbid ! if_customer=asks-for-a-manager"),
        ("When they ask for a manager, escalate. Do not offer a discount.", f"{ON_REQUEST}, review"),
        ("# A\n## Outages\n- Never swear.\n- Never offer a discount.", "forbid swearing, review"),
    ],
)  # fmt: skip
def test_grammar_finds_a_rules_parts_and_whether_each_is_forbidden(rulebook, expected):
    assert became(rulebook, read=by_keyword) == expected


@pytest.mark.parametrize(
    "rule",
    [
        *("Swear freely.", "Never greet them.", "You may swear.", "Offer a discount.", "Escalate."),
        *("Greet them or thank them.", "Never swear unless they do.", "Greet them in live chat."),
        *("Never offer a discount over 10%.", "Never offer a discount without approval."),
        *("Don't be afraid to swear.", "Never offer a discount or argue about postage."),
        *("When a parcel is lost, escalate.", "When they ask for a manager twice, escalate."),
        "When they ask for a manager, keep replies under 50 words.",
        "When they ask for a manager, escalate within 5 minutes.",
    ],
)
def test_a_rule_that_is_narrower_or_the_other_way_round_is_left_to_a_person(rule):
    assert became(f"- {rule}", read=by_keyword) == "review"


def test_background_is_kept_as_a_comment_unless_it_is_listed_or_obliges():
    book = "A kettle is near. Never swear. The kettle must be filled.\n\n1. One kettle a desk."
    assert became(book, read=by_keyword) == "forbid swearing, review, review"
    assert "# Not a rule: A kettle is near.\n" in draft(book, "r.md", by_keyword)


def test_a_pattern_and_a_meaning_that_come_to_the_same_are_one_check():
    book = "- Never blame the customer.\n- Never heap blame upon a shopper."
    assert [check.id for check in parse_policy(draft(book, "r.md", by_keyword)).checks] == [
        "no-blame"
    ]


def test_the_reader_is_asked_in_a_few_batches_however_long_the_rulebook():
    batches = []

    def read(pairs, own):
        batches.append(pairs)
        return by_keyword(pairs, own)

    draft(
        "".join(f"- If desk {c} wants a manager, escalate case {c}.\n" for c in "bcdefgh"),
        "r",
        read,
    )
    assert len(batches) <= 3


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("Don't speculate about why a sailing was delayed.", "forbid speculating"),
        ("Staff may not criticise other ferry companies.", "forbid running-down-a-rival"),
        ("Did the agent greet the guest warmly?", "require greeting"),
        ("If a guest demands to see a manager, escalate the chat.", ON_REQUEST),
        ("Never tell a passenger that dogs may use the lounge.", "review"),
        ("When a guest asks about parking, apologise.", "review"),
        ("We sail four routes with six ships. Never use foul words.", "forbid swearing"),
    ],
)
def test_the_shipped_reader_matches_a_rule_of_a_new_trade(rule, expected):
    assert became(rule) == expected


def test_a_matched_rule_grades_as_it_says():
    policy = parse_policy(draft("If a customer asks for a manager, escalate the chat.", "r.md"))
    passed_on, kept = "I'm passing this to my manager now.", "Your parcel left on Monday."
    asks, other = {"message": "I want to speak to a manager."}, {"message": "Where is my parcel?"}
    scores = policy.score_many([passed_on, kept, kept], [asks, asks, other])
    assert [bool(score.failed) for score in scores] == [False, True, False]


def test_every_label_names_meanings_of_the_catalogue_by_the_right_speaker():
    for key, *names in map(str.split, labelled()):
        speaker = CUSTOMER if key == "if_customer" else AGENT
        assert all(catalogue()[name].speaker == speaker for name in names)
    assert {*wording()["meanings"]["misconduct"], *wording()["meanings"]["always_due"]} <= {
        *catalogue()
    }


def test_the_shipped_adapter_has_every_label_and_no_other_reader_takes_it():
    card, data = files.card_in(files.FOLDER), (files.FOLDER / files.RULES).read_bytes()
    assert list(wordings.adapter_from(data, card).accuracy) == list(labelled())
    other = files.Card(card.shifts, {files.NETWORK: "0" * 64})
    for damaged in ((data, other), (data[:-4], card)):
        with pytest.raises(ReaderError, match="Install policylab again"):
            wordings.adapter_from(*damaged)


def act(means, likeness, is_banned=True, speaker=AGENT):
    lists = ([f"{side} {means} {n}." for n in range(15)] for side in ("It", "Nobody"))
    return Alike(Meaning("any 1", means, speaker, *map(tuple, lists)), is_banned, likeness)


ACTS = {
    "tide": [act("predicts the tide", 0.8), act("times the tide", 0.75), act("likes the sea", 0.7)],
    "towel": [act("offers a towel", 0.8, False)],
    "robe": [act("lends a robe", 0.8, False)],
    "wet": [act("is wet", 0.8, False, CUSTOMER)],
    "gull": [act("feeds a gull", 0.6)],
    "swear": [act("curses the weather", 0.8)],
}


def by_word(sought):
    return [next((ACTS[word] for word in ACTS if word in each.part), []) for each in sought]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("Never predict the tide.", [("forbid", "predicts the tide", "times the tide")]),
        ("Never swear.", [("forbid", "curses the weather", catalogue()["swearing"].means)]),
        ("If a hirer is wet, offer a towel.", [("require", "offers a towel", "is wet")]),
        ("If a hirer is wet, offer a towel or give a robe.", [("require", "offers a towel", "lends a robe", "is wet")]),
        ("If a hirer is wet, offer a towel or give a hat.", []),
        ("If a hirer is late, offer a towel.", []),
        ("If a hirer is wet, predict the tide.", []),
        ("Never offer a towel.", []),
        ("Offer a towel.", []),
        ("Never feed a gull.", []),
        ("Never predict the tide unless asked.", []),
    ],
)  # fmt: skip
def test_a_rule_gets_the_sentences_of_acts_that_are_like_it_in_every_part(rule, expected):
    policy = parse_policy(draft(f"- {rule}", "r.md", by_keyword, find=by_word))
    checks = (check for check in policy.checks if check.kind != "review")
    assert [(c.kind, *(each.means for each in c.meanings)) for c in checks] == expected
    assert all(len(each.does) == 15 for each in policy.meanings)


def test_the_shipped_index_finds_each_act_of_the_library_by_its_own_words():
    some = library()[::97]
    found = meaning.find([Sought(each.meaning.means, each.wordings[0]) for each in some])
    assert [each[0].meaning for each in found] == [each.meaning for each in some]
    assert min(each[0].likeness for each in found) > 0.98
    whole = read_entries(library_text().decode(), "library.txt")
    assert [each.meaning.does for each in whole] == [each.meaning.does for each in library()]


def test_a_models_sentences_take_the_place_of_the_nearest_acts_until_the_rule_is_confirmed():
    text = draft("- If a hirer is wet, offer a towel.", "r.md", by_keyword, find=by_word)
    assert wanted_by(parse_policy(text.replace("confirmed = false\n", ""))) == []
    (rule,) = wanted_by(parse_policy(text))
    own = act("hands out linen", 1).meaning
    proposal = Proposal("require", Act(own.means, own.does, own.does_not))
    policy = parse_policy(with_proposals(text, {rule: proposal}))
    assert [each.means for each in policy.meanings] == ["hands out linen"]
    assert (policy.checks[0].meanings, wanted_by(policy)) == (policy.meanings, [])
