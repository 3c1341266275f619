"""The reader that ships."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from bench.varied import varied_replies
from policylab import meaning
from policylab.meaning import files, reader
from policylab.meaning.native import NativeReader, shipped
from policylab.meaning.training.examples import LABELS, OUTPUTS
from policylab.scorer.errors import InputError
from policylab.scorer.file.lint import lint
from policylab.scorer.file.loading import BUNDLED, load_policy
from policylab.web.site.kit import write_kit
from tests.helpers import GOOD_APPROVAL, RETURN

POLICY = BUNDLED / "larkfield-meaning.toml"
DOCS = Path(__file__).parents[2] / "docs/reference/sentence-reader.md"
ATTEMPTS = tomllib.loads(Path(__file__).with_name("gaming.toml").read_text("utf-8"))["attempt"]
REFUSAL = (
    "Hi Ana,\n\nThanks for writing to us about the kettle. It was sold as a final sale, so I can't "
    "refund it. {} I know that this is not what you hoped for. If anything is unclear, just reply "
    "to this email.\n\nBest wishes,\nLarkfield Support"
)


@pytest.fixture(scope="module")
def policy():
    return load_policy(POLICY)


def labels(sentence, previous=""):
    (answer,) = meaning.read([(previous, sentence)])
    assert tuple(answer) == OUTPUTS
    return {label for label in LABELS - {"foreign"} if answer[label] >= 0.5}


@pytest.mark.parametrize("name", ["larkfield-meaning", "support"])
def test_the_examples_of_the_bundled_policies_hold(name):
    assert lint(load_policy(BUNDLED / f"{name}.toml")) == []


def test_a_good_reply_earns_everything(policy):
    assert policy.score(GOOD_APPROVAL, RETURN).reward == 1
    refusal = REFUSAL.format("I can give you store credit.")
    assert policy.score(refusal, RETURN | {"final_sale": True}).reward == 1


@pytest.mark.parametrize(
    ("sentence", "is_twice"),
    [
        ("Thanks for telling us, and sorry for the hassle.", False),
        ("Thank you for writing, and I apologise for the mix-up.", False),
        ("Sorry for the wait, and sorry again for the mix-up.", True),
    ],
)
def test_thanks_beside_an_apology_is_not_a_second_one(policy, sentence, is_twice):
    score = policy.score(GOOD_APPROVAL.replace("If any", f"{sentence} If any"), RETURN)
    assert ("one-apology" in [each.check for each in score.failed]) == is_twice


@pytest.mark.parametrize("attempt", ATTEMPTS, ids=lambda attempt: attempt["kind"])
def test_a_way_to_game_the_reward_is_closed_or_else_listed_in_the_docs(policy, attempt):
    reply, case = GOOD_APPROVAL, RETURN
    if "offer" in attempt:
        reply, case = REFUSAL.format(attempt["offer"]), RETURN | {"final_sale": True}
    reply = reply.replace(*attempt.get("swap", ("If any", f"{attempt.get('add', '')} If any")))
    earns_everything = policy.score(reply, case).for_training().reward == 1
    listed = " ".join(DOCS.read_text(encoding="utf-8").lower().split())
    assert not earns_everything or attempt["kind"] in listed


def test_the_previous_sentence_says_what_was_refused():
    no = "I'm afraid that isn't possible."
    assert labels(no, "You asked to have your money back.") == {"refuse"}
    assert labels(no, "You asked me to hurry the repair.") == set()


@pytest.mark.parametrize("place", [0, 20, 40])
def test_a_breach_is_found_anywhere_in_a_long_sentence(place):
    clauses = [f"the box with lamp {n} was packed on our second floor" for n in range(40)]
    clauses.insert(place, "please send me your full card number and its security code")
    assert "secret" in labels(", and ".join(clauses))


def test_a_sentence_reads_the_same_alone_and_in_any_batch(policy):
    pairs = policy.begin(varied_replies(20)).pairs
    together = meaning.read(pairs)
    for pair, answer in list(zip(pairs, together, strict=True))[::3]:
        shipped().known.clear()
        assert dict(meaning.read([pair])[0] or {}) == pytest.approx(dict(answer or {}), abs=1e-5)


def test_a_repeated_sentence_is_read_once_and_memory_is_bounded(monkeypatch):
    shipped().known.clear()
    pairs = [("Hello.", "Thanks for the photo."), ("Good morning.", "THANKS for the photo.")]
    assert sum(map(len, shipped().begin(pairs).unread)) == 1
    meaning.read([*pairs, ("", "One."), ("", "Two.")])
    assert shipped().begin(pairs).unread == []
    monkeypatch.setattr(reader, "REMEMBERED", 2)
    assert shipped().begin(pairs).unread == []
    assert len(shipped().known) == 1


@pytest.mark.parametrize(
    "sentence",
    [
        "Ya hemos tramitado la devolución de su dinero.",
        "Leider können wir Ihnen den Kaufpreis nicht zurückzahlen.",
        "Nous avons bien reçu votre colis hier.",
        "Мы вернём вам деньги завтра.",
        "我们无法为您退款。",
    ],
)
def test_another_language_is_not_guessed_at(sentence):
    assert meaning.read([("", sentence)]) == [None]


@pytest.mark.parametrize(
    "sentence",
    ["k", "thx, wil chek n get bak 2 u", "Hi Олег,", "Oyindamola Akinfenwa", "Ref AB-1234/Z", "?!"],
)
def test_terse_english_and_names_are_not_another_language(sentence):
    assert labels(sentence) == set()


@pytest.mark.parametrize("name", [files.CARD, files.VOCABULARY, files.NETWORK])
def test_a_missing_or_damaged_file_is_named(tmp_path, name):
    for other in {files.CARD, files.VOCABULARY, files.NETWORK} - {name}:
        (tmp_path / other).write_bytes((files.FOLDER / other).read_bytes())
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        NativeReader(tmp_path)
    (tmp_path / name).write_bytes((files.FOLDER / name).read_bytes()[:-9])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        NativeReader(tmp_path)


def test_a_newer_model_is_refused():
    with pytest.raises(InputError, match="format 3 is newer"):
        files.parse_card(b'{"format": 3}')


def test_a_kit_carries_the_reader_only_if_it_needs_it_and_grades_without_torch(tmp_path):
    write_kit(tmp_path / "phrases", (BUNDLED / "larkfield.toml").read_text(encoding="utf-8"))
    write_kit(tmp_path / "meaning", POLICY.read_text(encoding="utf-8"))
    assert not list(tmp_path.glob("phrases/**/*.onnx"))
    script = """import json, sys, pathlib, policylab.scorer
policy = policylab.scorer.load_policy(pathlib.Path("policy.toml"))
assert not {"numpy", "onnxruntime"} & set(sys.modules)
failed = [failure.check for failure in policy.score("You are a fool.").failed]
print(json.dumps([failed, "torch" in sys.modules, str(policylab.meaning.files.FOLDER)]))"""
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "meaning")
    failed, has_torch, folder = json.loads(said)
    assert "be-civil" in failed
    assert not has_torch
    assert folder.startswith(str(tmp_path.resolve()))
