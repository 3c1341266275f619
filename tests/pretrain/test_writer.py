"""The Writer that is composed from a policy alone."""

import re
from pathlib import Path
from random import Random

import pytest

from policylab.pretrain.tokens import vocabulary_of
from policylab.pretrain.writer.compose import compose
from policylab.pretrain.writer.examples import wording
from policylab.pretrain.writer.writer import SIDES, LackError
from policylab.scorer.conversation import AGENT
from policylab.scorer.file.loading import BUNDLED, load_policy, parse_policy
from policylab.scorer.meanings import catalogue

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/reference/pretraining.md").read_text(encoding="utf-8")
LIBRARY = re.search(r"```toml\n(.*?)```", MANUAL, re.S)[1]
POLICIES = [*sorted(BUNDLED.glob("*.toml")), *sorted((ROOT / "bench/lab_policies").glob("*.toml"))]


def check(id_, kind, **keys):
    lines = [f"{key} = {value!r}".replace("True", "true") for key, value in keys.items()]
    return "\n".join([f'\n[[check]]\nid = "{id_}"\nkind = "{kind}"\npenalty = 1', *lines, ""])


def careful(text, side="decline", count=12):
    policy, random = parse_policy(text), Random(0)
    writer = compose(policy)
    cases = [policy.kinds[0].draw(random) for _ in range(count)]
    return [(case, writer.careful_reply(case, side, random)) for case in cases]


@pytest.mark.parametrize(
    "path", [path for path in POLICIES if load_policy(path).kinds], ids=lambda path: path.stem
)
def test_careless_replies_break_every_rule_and_careful_ones_none(path):
    policy, random = load_policy(path), Random(0)
    writer, kinds = compose(policy), {kind.name: kind for kind in policy.kinds}
    examples = [writer.example(random) for _ in range(150)]
    examples = [each for each in examples if not kinds[each.case.kind].held_out]
    cases = [kinds[e.case.kind].case(e.case.facts, e.case.message) for e in examples]
    scores = policy.score_many([each.reply for each in examples], cases)
    rules = {c.id for _, c in policy.reply_checks if c.kind != "review"}
    assert {failure.check for score in scores for failure in score.failed} == rules
    assert 0 < sum(score.compliant is True for score in scores) < len(scores) / 2

    replies = [writer.careful_reply(c, policy.right_decision(c), random) for c in cases[:20]]
    assert all(score.compliant for score in policy.score_many(replies, cases[:20]))


def test_the_writers_output_is_the_same_whatever_the_thresholds_are():
    deposit = check(
        "manager",
        "require",
        when="fee > 3",
        phrases=["manager"],
        passes=["A manager has seen this."],
    )
    first = LIBRARY + deposit
    moved = first.replace("days_late <= 7 and first_time", "days_late > 11 or not first_time")
    moved = moved.replace("at most 7", "over 11").replace("fee > 3", "fee > 8")
    writers = [compose(parse_policy(text)) for text in (first, moved)]
    randoms = Random(0), Random(0)
    for _ in range(100):
        assert writers[0].example(randoms[0]) == writers[1].example(randoms[1])
    assert writers[0].fingerprint == writers[1].fingerprint
    assert compose(parse_policy(first.replace("Maya", "May"))).fingerprint != writers[0].fingerprint


def test_a_value_that_an_example_quotes_becomes_each_cases_own():
    for case, reply in careful(LIBRARY.replace("[2, 4, 9]", "[2.5, 4, 9]")):
        fee = {2.5: "2.50", 4: "4", 9: "9"}[case.facts["fee"]]
        assert f"The fee on your card came to £{fee}." in reply
        assert reply.split("\n")[0].endswith(f" {case.facts['customer']},")


def test_a_whole_letter_as_an_example_is_taken_apart():
    letter = (
        "Dear Mr Hale,\\nWe can't waive the fee, but you can renew by phone.\\nRegards,\\nThe desk"
    )
    rule = check("renew", "require", phrases=["renew"]) + f'passes = ["{letter}"]'
    for _, reply in careful(LIBRARY + rule, "approve"):
        assert "You can renew by phone." in reply and reply.endswith("Regards,\nThe desk")
        assert "Hale" not in reply and "can't" not in reply


def test_a_sentence_that_a_yes_or_no_fact_calls_for_is_written_only_then():
    rule = check(
        "welcome",
        "require",
        when="first_time",
        phrases=["first"],
        passes=["This is your first fee."],
    )
    assert {(c.facts["first_time"], "first" in r) for c, r in careful(LIBRARY + rule)} == {
        (True, True),
        (False, False),
    }


@pytest.mark.parametrize(
    ("says", "phrase", "written"),
    [
        ("Sign off as the team.", "The Riverside team", "Kind regards,\nThe Riverside team"),
        ("Say so.", "we are open on Sundays", "We are open on Sundays."),
    ],
)
def test_a_signature_or_a_whole_clause_needs_no_example(says, phrase, written):
    rule = check("own", "require", says=says, phrases=[phrase])
    assert all(written in reply for _, reply in careful(LIBRARY + rule))


@pytest.mark.parametrize("side", SIDES)
def test_a_banned_lead_in_is_replaced(side):
    rule = check("plain", "forbid", phrases=["unfortunately", "good news"])
    assert all(re.search("Happily|Sadly", reply) for _, reply in careful(LIBRARY + rule, side))


@pytest.mark.parametrize(
    ("text", "rule", "message"),
    [
        (LIBRARY + check("hours", "require", phrases=["opening hours"]), "hours", "no sentence satisfies it. Add one that does to its `passes`"),
        (LIBRARY + check("own", "require", phrases=["slip"], passes=["It was a careless slip."]), "own", 'satisfies it, but breaks "no-shaming"'),
        (LIBRARY + '[[case]]\nkind = "lost"\neligible = "true"', "right-fee", 'kind "lost", which lacks `fee`'),
        (LIBRARY + '[[case]]\nkind = "lost"\nfacts = { fee = 2 }', "waiver", 'kind "lost", which lacks `eligible`'),
        (LIBRARY + check("mute", "forbid", phrases=["fee", "waiver"]), "waiver", "a plain approval and a plain refusal"),
        (LIBRARY + '[[meaning]]\nid = "m"\nmeans = "x"\ndoes = ["A."]' + check("own", "forbid", meanings=["m"]), "own", "Add 14 more under `does`"),
        (LIBRARY.replace("[30, 110]", "[3, 8]"), None, "Widen `words`"),
        (LIBRARY.replace("[30, 110]", "[400, 500]"), None, "`words`"),
        (LIBRARY.replace("[30, 110]", "[9, 999]").replace("at the front desk", "at the front desk" + " now" * 130).replace("online at", "at").replace("came to", "came " * 110), None, "the small model holds 256"),
        (LIBRARY.replace("[2, 4, 9]", "{ min = 1, max = 5000 }"), None, 'fact "fee".*1,000 values'),
        (LIBRARY[: LIBRARY.index("[[case]]")], None, r"no \[\[case\]\]"),
    ],
    ids=range(11),
)  # fmt: skip
def test_a_policy_that_cannot_be_written_for_is_told_which_rule_and_what_to_add(
    text, rule, message
):
    with pytest.raises(LackError, match=message) as raised:
        vocabulary_of(compose(parse_policy(text)))
    assert rule in [lack.check for lack in raised.value.lacks]


def test_a_rule_that_no_sentence_breaks_is_noted_and_asks_for_one():
    (note,) = compose(parse_policy(LIBRARY + check("codes", "forbid", patterns=["X[0-9]+"]))).notes
    assert (note.check, note.wants) == ("codes", "fails")


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n, each in catalogue().items() if each.speaker == AGENT])
def test_every_ready_meaning_can_be_forbidden_and_every_helpful_one_required(name):
    case = '[[case]]\nkind = "question"\nmessages = ["Can you help?"]'
    for kind in ("forbid", "require") if name in wording("meanings")["helpful"] else ("forbid",):
        writer = compose(parse_policy(f"format = 1\n{check('own', kind, meanings=[name])}{case}"))
        assert writer.notes == []
