"""Checks on a finished run of `policylab tune`, from the replies that it measured.

python dev.py bench tuned peft DIR     plain PEFT writes them again
python dev.py bench tuned sheet DIR    cases and replies to read blind, without their grades
python dev.py bench tuned keep DIR     its report, and the first case of each kind, for the lab
"""

import argparse
import json
import shutil
from pathlib import Path

import policylab
from policylab.kit.core.journal import Journal, Record
from policylab.web.site.tuned import KEPT


def replies_of(run: Path) -> list[Record]:
    rows = Journal(run / "replies.jsonl").records
    return [row for row in rows if (row["arm"], row["set"]) == ("tuned", "trained")]


def peft(run: Path, count: int | None) -> None:
    from peft import PeftModel
    from transformers import AutoModelForCausalLM, AutoTokenizer

    rows, report = replies_of(run)[: count or 16], json.loads((run / "report.json").read_text())
    policy = policylab.load_policy(run / "policy.toml")
    tokenizer = AutoTokenizer.from_pretrained(report["model"], padding_side="left")
    base = AutoModelForCausalLM.from_pretrained(report["model"], dtype="float32")
    model = PeftModel.from_pretrained(base, run / "adapter")
    chats = list(map(policy.messages, rows))
    prompts = tokenizer.apply_chat_template(
        chats, add_generation_prompt=True, padding=True, return_tensors="pt"
    )
    tokens = model.generate(**prompts, do_sample=False, max_new_tokens=220)
    texts = tokenizer.batch_decode(
        tokens[:, prompts["input_ids"].shape[1] :], skip_special_tokens=True
    )
    same = sum(text.strip() == row["reply"] for text, row in zip(texts, rows, strict=True))
    print(f"{run}: plain PEFT writes {same} of {len(rows)} replies letter for letter.")


def sheet(run: Path, count: int | None) -> None:
    for row in replies_of(run)[: count or 50]:
        print(json.dumps({key: row[key] for key in ("kind", "facts", "message", "reply")}))


def keep(run: Path, _: int | None) -> None:
    KEPT.mkdir(exist_ok=True)
    for name in ("report.html", "report.json"):
        shutil.copy(run / name, KEPT / name)
    first: dict[str, Record] = {}
    for row in Journal(run / "replies.jsonl").records:
        case = {key: row[key] for key in ("kind", "message", "facts")}
        kept = first.setdefault(row["kind"], {"case": case, "replies": {}})
        kept["replies"].setdefault(row["arm"], row["reply"])
    content = {"format": 1, "cases": list(first.values())}
    (KEPT / "first.json").write_text(json.dumps(content, indent=1) + "\n")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (peft, sheet, keep)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("run", type=Path, metavar="DIR")
    parser.add_argument("--count", type=int, help="the first so many replies")
    options = parser.parse_args()
    checks[options.check](options.run, options.count)
