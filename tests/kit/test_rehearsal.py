import csv
import json
import re
from random import Random

import pytest

from policylab.kit.tasks.replies.cases import Cases
from policylab.pretrain import CORPORA
from policylab.pretrain.writer.corpus import load_corpus
from policylab.scorer.errors import InputError
from policylab.scorer.prompts import case_prompt


def compliant(printed, arm):
    """An arm's share on the trained kinds, with its interval, from evaluate.py's table."""
    return list(
        map(int, re.search(rf"trained kinds +{arm} +\d+ +(\d+)% \((\d+)-(\d+)\)", printed).groups())
    )


@pytest.mark.slow
def test_a_supervised_round_helps_and_the_other_scripts_go_on_from_it(kit, server, larkfield):
    corpus, random = load_corpus(CORPORA / "larkfield.toml", larkfield), Random(0)
    rows = [
        {**e.case.names(), "reply": e.reply} for e in (corpus.example(random) for _ in range(500))
    ]
    (kit.folder / "month").mkdir()
    (kit.folder / "month/replies.json").write_text(json.dumps(rows))

    def rehearse(*arguments):
        status, printed = kit.run(*arguments, "--rehearse")
        assert status == 0, printed
        return printed

    assert kit.run("transcripts.py", "month")[0] == 0
    assert re.search(r"python train\.py.* --rehearse", rehearse("supervised.py", "--no-pairs"))
    printed = rehearse("evaluate.py", "--tuned", "--n", 96)
    assert compliant(printed, "tuned")[1] > compliant(printed, "base")[2]
    assert "With prompt caching, training pays for itself after" in printed
    folder = kit.folder / "runs/rehearsal-main/evaluate"
    report = (folder / "report.html").read_text()
    assert ("REHEARSAL" in report, "Inkling" in report + printed) == (True, False)
    with next(folder.glob("blind-*/blind.csv")).open(encoding="utf-8-sig", newline="") as sheet:
        assert len(list(csv.reader(sheet))) == 31

    with (kit.folder / "policy.toml").open("a") as policy:
        policy.write(
            '[[check]]\nid = "kind-tone"\nkind = "review"\npenalty = 1\nsays = "Be kind."\n'
        )
    options = ("--steps", 1, "--replies", 8, "--base-penalty", "--grader-model", "any")
    assert "compliant 0%" in rehearse(
        "train.py", "--from-supervised", *options
    )  # No verdict parses.
    ledger = (kit.folder / "runs/rehearsal-main/train/ledger.jsonl").read_text()
    assert ("verdicts" in ledger, "base penalty" in ledger) == (True, True)
    assert "small model, tuned\nkind: late" in rehearse(
        "reply.py", "Late!", "--fact", "days_late=12"
    )
    rehearse("export.py")
    assert (
        kit.folder / "runs/rehearsal-main/export/adapter/rehearsal-adapter.npz"
    ).stat().st_size > 10_000

    assert server.routes == []  # The user's key and address were set all along, and ignored.
    assert "has no adapter yet" in kit.run("evaluate.py", "--tuned", "--yes")[1]


def test_a_teams_cases_are_split_once_and_every_one_is_used_before_any_repeats(larkfield, tmp_path):
    rows = [("late", "Days late", days) for days in range(60)] + [
        ("renewal", "days_since_renewal", 3)
    ]
    lines = (
        json.dumps({"kind": kind, "message": "Hi", "facts": {name: n}}) for kind, name, n in rows
    )
    (tmp_path / "cases.jsonl").write_text("\n".join(lines))
    cases = Cases(larkfield, tmp_path / "cases.jsonl")
    kept_back = set(map(case_prompt, cases.fresh(False, 99, 0)))
    epoch = [case_prompt(cases.batch(step, 1, 0)[0]) for step in range(60 - len(kept_back))]
    assert 5 < len(kept_back) < 20
    assert len(kept_back | set(epoch)) == 60
    assert [case.kind for case in cases.fresh(True, 99, 0)] == ["renewal"]

    table = "Cases\n\nKind;Days late;Message\n" + "".join(f"late;{days};Hi\n" for days in range(60))
    (tmp_path / "cases.csv").write_text(table, encoding="utf-16")
    assert (
        set(map(case_prompt, Cases(larkfield, tmp_path / "cases.csv").fresh(False, 99, 0)))
        == kept_back
    )


def test_a_case_without_its_deciding_fact_is_named(larkfield, tmp_path):
    (tmp_path / "cases.jsonl").write_text(
        '{"kind": "late", "days_late": 1}\n{"kind": "late", "amount": 5}'
    )
    with pytest.raises(InputError, match=r"cases\.jsonl, line 2: it lacks"):
        Cases(larkfield, tmp_path / "cases.jsonl")


def test_pairs_need_no_training_file_and_cost_what_was_estimated(kit):
    small = ("--decision-steps", 3, "--epochs", 1, "--batch-size", 512, "--rank", 1)
    small += ("--prices", "1000,1000,1000")
    status, printed = kit.run("supervised.py", "--yes", "--pairs", *small)
    assert status == 0 and "5 steps on pairs and 640 bundled replies" in printed, printed
    last = {each["entry"]: each for each in kit.journal("ledger", "supervised")}.values()
    most = float(re.search(r"At most \$([\d.,]+\d)", printed)[1].replace(",", ""))
    assert 0.98 * most < sum(each["dollars"] for each in last) <= most  # Equal cases are read once.
