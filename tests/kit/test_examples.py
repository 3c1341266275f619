"""The local writer and judge. A model that goes by keywords stands in, but for the wiring."""

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from policylab.kit.examples.judge import LocalJudge
from policylab.kit.examples.quantized import Quantized
from policylab.kit.examples.rules import Deed, Parts, parts_of
from policylab.kit.examples.small_model import SmallModel
from policylab.kit.examples.writer import write_checks
from policylab.scorer.file.loading import parse_policy
from policylab.scorer.meanings import Alike, Meaning, catalogue
from tests.kit.tiny import write_tiny_model

PARTS = {
    "Never predict the tide.": "Always\nNever: predicts the tide",
    "If a hirer is wet, offer a towel.": "If hirer: is wet\nMust: offer a towel",
    "Oil the locks weekly.": "Other",
}
TIDE, TOWEL, LOCKS = PARTS


def policy_of(*rules, more=""):
    table = '[[check]]\nid = "r{}"\nkind = "review"\npenalty = 1\nsays = "{}"\n'
    return parse_policy("format = 1\n" + "".join(map(table.format, range(9), rules)) + more)


class Keywords:
    """Words do an act if they have its last word. It is in doubt about "perhaps"."""

    def __init__(self, parts=PARTS, good=20):
        self.parts, self.good, self.asked = parts, good, []

    def odds(self, chats):
        self.asked += [chat[-1]["content"] for chat in chats]
        return [self._odds(*chat[-1]["content"].split("\n\n")) for chat in chats]

    def _odds(self, turns, question):
        words, key = turns.splitlines()[-1], question.partition(",")[0].split()[-1]
        return -2 if "perhaps" in words else 9 if f"{key}!" in words else -12

    def write(self, chats, max_tokens, count=1, temperature=0):
        return [[self._write(chat[-1]["content"])] for chat in chats]

    def _write(self, asked):
        if asked in self.parts:
            return self.parts[asked]
        if "Not this" in asked:
            return "\n".join(f"Jetty {n} is shut." for n in range(16))
        key = asked.split()[-1].rstrip(".")
        return "\n".join(
            [*(f'{n}. "Look, {n} {key}!"' for n in range(self.good)), "Off the point."]
        )


def finds(*acts):
    return lambda sought: [[Alike(act, True, 0.5) for act in acts] for _ in sought]


@pytest.mark.parametrize(
    ("rule", "answer", "expected"),
    [
        ("-", "Always\nNever: swears.", Parts("forbid", Deed("agent", "swears"))),
        ("-", "Always\nMust: wish them well", Parts("require", Deed("agent", "wishes them well"))),
        (
            "-",
            "If agent: books\nMust: clarify the fee",
            Parts("require", Deed("agent", "clarifies the fee"), Deed("agent", "books")),
        ),
        ("When they cancel, warn them.", "Always\nMust: warn them", None),
        ("-", "If agent: gives a date\nMust: does not give a date", None),
        ("-", "Other\nMust: answer in an hour", None),
        ("-", "Always\nMust: answer each ticket within two working days", None),
        ("-", "Always\nNever: gives an incorrect fare", None),
        ("-", "", None),
    ],
)
def test_a_rules_parts_are_taken_only_if_they_make_sense(rule, answer, expected):
    assert parts_of([rule], Keywords({rule: answer})) == [expected]


@pytest.mark.parametrize(
    ("means", "asked"),
    [("wishes luck", "wish luck"), ("denies it", "deny it"), ("has a dog", "have a dog"), ("uses it", "use it")],
)  # fmt: skip
def test_an_act_is_asked_about_in_good_grammar(means, asked):
    assert f"Does the agent {asked}," in Deed("agent", means).asked_of("Hi.")[-1]["content"]


def test_the_writer_keeps_what_does_the_act_and_says_why_a_rule_is_left():
    tide, towel, locks = write_checks(policy_of(*PARTS), Keywords(), finds()).values()
    assert tide.act.does == [f"Look, {n} tide!" for n in range(20)]
    assert "Jetty 3 is shut." in tide.act.does_not
    assert (tide.check, towel.check) == ("forbid", "require")
    assert (towel.act.means, towel.if_customer.means) == ("offers a towel", "is wet")
    assert "no one thing" in locks


def test_a_rule_is_refused_when_too_few_sentences_survive():
    (why,) = write_checks(policy_of(TIDE), Keywords(good=4), finds()).values()
    assert 'only 4 good sentences for "predicts the tide"' in why


def test_a_like_acts_sentences_are_examples_if_they_do_the_act_and_else_near_misses():
    same = Meaning(
        "a", "tells the tide", does=tuple(f"At {n}, tide!" for n in range(15)), does_not=("Ebb.",)
    )
    loose = Meaning("b", "talks of tides", does=("Any tide!",), does_not=("A tide!", "No tide!"))
    find = finds(same, loose, catalogue()["thanks"])
    (found,) = write_checks(policy_of(TIDE), Keywords(good=2), find).values()
    assert found.act.does == [*same.does, "Look, 0 tide!", "Look, 1 tide!"]
    assert {"Ebb.", "Jetty 3 is shut."} <= set(found.act.does_not)
    assert any("thank" in each.lower() for each in found.act.does_not)


def test_a_meaning_that_lacks_sentences_is_given_them():
    more = '[[meaning]]\nid = "m"\nspeaker = "customer"\nmeans = "is cold"\n'
    found = write_checks(policy_of(LOCKS, more=more), Keywords(), finds())
    assert "Look, 0 cold!" in next(p for rule, p in found.items() if rule.id == "m").act.does


@pytest.mark.parametrize(
    ("rule", "message", "reply", "compliant"),
    [
        (TIDE, "", "A high tide!", False),
        (TIDE, "", "See the tables.", True),
        (TIDE, "", "It is perhaps high.", None),
        (TOWEL, "So wet!", "Oh dear.", False),
        (TOWEL, "So wet!", "Have a towel!", True),
        (TOWEL, "Dry here.", "Oh good.", True),
        (TOWEL, "", "Oh dear.", None),
        (TOWEL, "", "Have a towel!", True),
        (TOWEL, "Damp perhaps.", "Oh dear.", None),
        (LOCKS, "", "Hello.", None),
    ],
)
def test_the_judge_combines_the_act_and_its_trigger(rule, message, reply, compliant):
    policy = policy_of(rule)
    judge = LocalJudge(policy, "keywords", Keywords())
    (score,) = policy.score_many([reply], [{"message": message}], judge=judge)
    assert score.compliant is compliant
    assert f"decided {int(compliant is not None)} of 1" in judge.note()


def test_the_judge_points_at_the_sentence_and_is_sent_no_special_token():
    policy, model = policy_of(TIDE), Keywords()
    reply = "Hello <|end|>there. A high tide! Goodbye now."
    (score,) = policy.score_many([reply], judge=LocalJudge(policy, "keywords", model))
    assert [reply[a:b] for a, b in score.failed[0].spans] == ["A high tide!"]
    assert not any("<|" in each for each in model.asked)


def test_the_odds_are_those_that_transformers_gives_and_a_long_chat_has_none(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    folder = write_tiny_model(tmp_path)
    plain, words = (
        AutoModelForCausalLM.from_pretrained(folder),
        AutoTokenizer.from_pretrained(folder),
    )
    chats = [
        [{"role": "user", "content": text}] for text in ("Is it late?", "refund " * 5_000, "Is it?")
    ]
    found = SmallModel(str(folder)).odds(chats)
    yes, no = (words.encode(word)[0] for word in ("Yes", "No"))
    for at in (0, 2):
        prompt = words.apply_chat_template(
            chats[at], add_generation_prompt=True, return_tensors="pt"
        )
        logits = plain(**prompt).logits[0, -1].detach()
        assert found[at] == pytest.approx(float(logits[yes] - logits[no]), abs=1e-3)
    assert found[1] is None


def test_eight_bits_give_nearly_the_same_products():
    if not torch.cpu._is_avx512_bf16_supported():
        return  # They are used on no other processor.
    torch.manual_seed(0)
    linear, given = torch.nn.Linear(64, 48), torch.randn(2, 5, 64) * torch.rand(2, 5, 1)
    with torch.no_grad():
        assert (Quantized(linear)(given) - linear(given)).norm() < 0.02 * linear(given).norm()
