"""What marks teach: eight acts that people labelled, learned as the workbench learns a meaning.

Each starts from model-written sentences (marks_sentences.toml). In each round it is given the true
labels of the sentences that it is least sure of. F1 is on the sentences that no act was marked on.
The file has lines of {"text", "act"}: Persuasion for Good (Wang et al., ACL 2019), not bundled.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from policylab import load_policy, meaning
from policylab.scorer.meanings import THRESHOLD

ROUNDS, MARKS = 4, 25


def main(path: Path) -> None:
    acts = {row["text"]: row["act"] for row in map(json.loads, path.read_bytes().splitlines())}
    own = list(load_policy(Path(__file__).with_name("marks_sentences.toml")).meanings)
    marked: set[str] = set()
    for done in range(ROUNDS + 1):
        answers = dict(zip(acts, meaning.read([("", text) for text in acts], own), strict=True))
        odds = [{t: (answer or {}).get(m.id, 0) for t, answer in answers.items()} for m in own]
        scores = []
        for each, chances in zip(own, odds, strict=True):
            true = {text for text in acts.keys() - marked if acts[text] == each.id}
            found = {text for text in acts.keys() - marked if chances[text] >= THRESHOLD}
            scores.append(2 * len(true & found) / (len(true) + len(found)))
        print(
            f"{done * MARKS} marks each: mean F1 {fmean(scores):.3f}", *(f"{s:.2f}" for s in scores)
        )
        for at, (each, chances) in enumerate(zip(own, odds, strict=True)):
            fresh = (text for text in acts if text not in (*each.does, *each.does_not))
            doubtful = sorted(fresh, key=lambda text: abs(chances[text] - THRESHOLD))[:MARKS]
            yes = tuple(text for text in doubtful if acts[text] == each.id)
            no = tuple(text for text in doubtful if acts[text] != each.id)
            own[at] = replace(each, does=each.does + yes, does_not=each.does_not + no)
            marked.update(doubtful)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else sys.exit(__doc__))
