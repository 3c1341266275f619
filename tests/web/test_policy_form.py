import re
import tomllib

import pytest

from policylab.scorer.checks import KINDS
from policylab.scorer.file.loading import BUNDLED, read_policy_text
from policylab.web.worker.editor import Editor, policy_of

SUPPORT = read_policy_text(BUNDLED / "support.toml")


def chosen(form):
    return re.findall(r'meanings-field.*?<option value="([^"]+)" selected', form)


def test_the_form_offers_meanings_and_writes_the_choice_to_the_file():
    edited = Editor().edit(SUPPORT, ["check", 0, "meanings"], "rude")
    assert tomllib.loads(edited["text"])["check"][0]["meanings"] == ["rude"]
    assert chosen(Editor().read(edited["text"])["form"])[:2] == ["rude", "blame"]
    assert "offer something other than money back" in Editor().read(SUPPORT)["form"]


def test_several_meanings_in_one_check_survive_the_form():
    both = SUPPORT.replace('["promise"]', '["promise", "rude"]')
    assert chosen(Editor().read(both)["form"])[0] == "promise rude"


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_check_of_any_kind_starts_valid(kind):
    assert policy_of(Editor().add(SUPPORT, kind)["text"]).checks[-1].kind == kind


def test_choosing_a_meaning_takes_the_place_of_a_new_checks_stand_in_phrase():
    added = Editor().add(SUPPORT, "forbid")["text"]
    place = ["check", len(policy_of(SUPPORT).checks), "meanings"]
    check = tomllib.loads(Editor().edit(added, place, "rude")["text"])["check"][-1]
    assert (check["meanings"], "phrases" in check) == (["rude"], False)
