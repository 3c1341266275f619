"""The replies that the supervised stage learns from: a team's own, the Writer's, or the model's best."""

import io
import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

from policylab.kit.core.model import Messages
from policylab.kit.core.responses import CUT_OFF
from policylab.kit.core.sampling import TokenSampler
from policylab.kit.tasks.replies.cases import FIRST_TURN
from policylab.kit.tasks.replies.drafts import Draft
from policylab.kit.tasks.replies.pairs import pair_around
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.pretrain.writer.compose import compose
from policylab.pretrain.writer.writer import LackError, deciding_facts
from policylab.replies.files import bytes_of
from policylab.replies.texts import decode
from policylab.reports.console import say
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy
from policylab.scorer.prompts import INSTRUCTION, case_prompt
from policylab.scorer.score import Score

SIDES = "approve", "decline"
# With no examples, the prompted model tries this many cases at a time, until enough replies pass.
TRIED, TRIES_EACH, ROUNDS, ENOUGH = 16, 4, 8, 200
SHAPE = 'Each line has to look like {"messages": [..., {"role": "assistant", "content": "..."}]}'


@dataclass(frozen=True)
class Example:
    """`case` is None if the prompt is not one of the policy's, and `decision` unless it is right.

    The reply has stated that decision by `decided_at`.
    """

    messages: Messages
    case: Case | None = None
    decision: str | None = None
    decided_at: int = 0
    has_twin: bool = False

    @property
    def reply(self) -> str:
        return str(self.messages[-1]["content"])


def answered(chat: Messages, reply: str) -> Messages:
    return [*chat, {"role": "assistant", "content": reply}]


def example_of(task: ReplyTask, case: Case, score: Score) -> Example:
    messages = answered(task.chat(case), score.text)
    if not task.policy.decided_right(score):
        return Example(messages, case)
    end = min((end for _, end in score.decision_spans), default=len(score.text))
    return Example(messages, case, score.decision, end)


def from_conversations(task: ReplyTask, conversations: Sequence[Messages]) -> list[Example]:
    """One whose prompt is a case of the policy gets the task's prompt. Any other stays as it is."""
    cases = {at: case for at, each in enumerate(conversations) if (case := _case_in(task, each))}
    scores = task.policy.score_many([conversations[at] for at in cases], cases.values())
    read = {at: example_of(task, cases[at], score) for at, score in zip(cases, scores, strict=True)}
    return [read.get(at) or Example(each) for at, each in enumerate(conversations)]


def from_wording(task: ReplyTask, count: int) -> list[Example]:
    """Replies to pairs, side by side. Of `count`, those are kept that the policy passes."""
    policy, random, cases = task.policy, Random(f"wording {task.seed}"), list[Case]()
    wording = task.wording
    try:
        writer = wording.writer or compose(policy)
    except LackError as error:
        say(f"No replies can be written from the policy alone: {error}")
        return []
    kinds = {kind.name: kind for kind in task.pool.trained_kinds}

    def is_whole(case: Case) -> bool:
        return kinds[case.kind or ""].facts.keys() <= case.facts.keys()

    for case in task.cases(FIRST_TURN, count):
        if case.kind in kinds and len(cases) < count and (wording.writer or is_whole(case)):
            thinned = wording.thinned(case, random)
            cases += pair_around(policy, kinds[case.kind], thinned, random) or [thinned]
    sides = (policy.right_decision(case) or random.choice(SIDES) for case in cases)
    replies = [writer.careful_reply(*each, random) for each in zip(cases, sides, strict=True)]
    scored = zip(cases, policy.score_many(replies, cases), strict=True)
    # A thinned case lacks a fact on purpose, so the check of that fact cannot run on its reply.
    passed = (example_of(task, c, score) for c, score in scored if score.compliant is not False)
    return [replace(example, has_twin=True) for example in passed]


def from_the_model(task: ReplyTask, base: TokenSampler) -> list[Example]:
    """What it writes with the policy in its prompt, if that passes. If none does, no round could begin."""
    say("There are no examples, so the model will write some, with the policy in its prompt.")
    drafts = list[Draft]()
    for number in range(ROUNDS):
        drafts += task.attempt(base, task.cases(FIRST_TURN + number, TRIED), TRIES_EACH, True)
        if not (passed := {str(each): each for each in drafts if each.score.compliant}):
            raise _nothing_passed(drafts)
        say(f"examples  {len(passed)} of {len(drafts)} replies pass")
        if len(passed) >= ENOUGH:
            break
    return [example_of(task, each.case, each.score) for each in passed.values()]


def _nothing_passed(drafts: Sequence[Draft]) -> InputError:
    faults = Counter(fault for each in drafts for fault in _faults(each))
    named = ", ".join(f"{fault} ({count})" for fault, count in faults.most_common())
    return InputError(
        f"none of the model's {len(drafts)} replies kept the policy, even with it in the prompt, "
        f"so there is nothing to learn from. They failed: {named}. Give your team's replies as "
        "--examples FILE (`policylab transcripts` writes it), or a larger --model."
    )


def borrowed(
    policy: Policy, case: Case, side: str, examples: Sequence[Example], random: Random
) -> tuple[Case, str, str] | None:
    """The case with the deciding facts of an example on this side, that example's reply, and the
    reply as far as its decision. Its reason stays true, as its facts come with it.
    """
    for kind in (kind for kind in policy.kinds if kind.name == case.kind):
        names = deciding_facts(policy, kind)
        for other in random.sample(examples, min(len(examples), 200)):
            if not ((theirs := other.case) and other.decision == side and theirs.kind == kind.name):
                continue
            moved = {name: theirs.facts[name] for name in names if name in theirs.facts}
            twin = kind.case({**case.facts, **moved}, case.message)
            if theirs.facts.keys() <= twin.facts.keys() and policy.right_decision(twin) == side:
                opening = other.reply[: other.decided_at]
                return twin, _recast(other.reply, theirs, twin), _recast(opening, theirs, twin)
    return None


def _recast(text: str, old: Case, new: Case) -> str:
    values = {str(value): str(new.facts[name]) for name, value in old.facts.items()}
    either = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{either})(?!\w)", lambda found: values[found[0]], text)


def _faults(draft: Draft) -> list[str]:
    if draft.response.fault == CUT_OFF:
        return [f"{CUT_OFF} by --max-tokens"]
    failed = [failure.check for failure in draft.score.failed]
    if draft.score.length_factor < 1:
        failed.append("length")
    return failed or [f"{check} could not be checked" for check in draft.score.unchecked]


def _case_in(task: ReplyTask, messages: Messages) -> Case | None:
    """It has to give the very same prompt again, so nothing that a team wrote is dropped."""
    if [each["role"] for each in messages] != ["system", "user", "assistant"]:
        return None
    system, prompt, facts = messages[0]["content"], messages[1]["content"], task.policy.facts
    lines = prompt.split("\n")
    given = dict(line.partition(": ")[::2] for line in lines)
    given = {name: value for name, value in given.items() if name in ("kind", *facts.types)}
    rest = "\n".join(line for line in lines if line.partition(": ")[0] not in given)
    with suppress(InputError):
        case = facts.read_case({**given, "message": rest.removeprefix("message:")})
        if system == INSTRUCTION and prompt in (case_prompt(case), case_prompt(case, True)):
            return case
    return None


def read_examples(path: Path, maker: str = "python transcripts.py FOLDER") -> list[Messages]:
    """Each gets the system prompt that train.py and evaluate.py use, unless it has its own."""
    if not path.is_file():
        raise InputError(f"{path} is missing. Make it with: {maker}")
    examples: list[Messages] = []
    for number, line in enumerate(io.StringIO(decode(bytes_of(path), str(path)), newline=None), 1):
        try:
            if line.strip():
                examples.append(_conversation(json.loads(line)["messages"]))
        except json.JSONDecodeError as error:
            cause = f"it is not JSON ({error.msg}, at character {error.pos + 1})"
            raise InputError(f"{path}, line {number}: {cause}. {SHAPE}") from None
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            cause = str(error) if isinstance(error, InputError) else SHAPE
            raise InputError(f"{path}, line {number}: {cause}") from None
    if not examples:
        raise InputError(f"{path} is empty.")
    return examples


def _conversation(given: Any) -> Messages:
    """It ends on the last turn that is learned: what follows that can change nothing."""
    messages = list(map(_message, given))
    if messages[-1]["role"] != "assistant":
        raise InputError("the last turn has to be the assistant's.")
    while messages and (messages[-1]["role"] != "assistant" or "weight" in messages[-1]):
        messages.pop()
    if not messages:
        raise InputError('every turn of the assistant has "weight": 0, so nothing can be learned.')
    if messages[0]["role"] != "system":
        messages.insert(0, {"role": "system", "content": INSTRUCTION})
    return messages


def _message(given: Any) -> dict[str, Any]:
    """OpenAI's files leave a turn out of the loss by "weight", and the cookbook's by "trainable"."""
    message = {"role": given["role"], "content": given["content"] + ""}
    if message["role"] not in ("system", "user", "assistant"):
        raise InputError(f'a "role" is "{message["role"]}", and not system, user or assistant.')
    if given.get("tool_calls"):
        raise InputError("a turn has tool calls, and only words can be learned here.")
    marks = [given[key] for key in ("weight", "trainable") if given.get(key) is not None]
    if any(mark not in (0, 1) for mark in marks):
        raise InputError('a turn\'s "weight" has to be 0 or 1.')
    return message | ({"weight": 0} if message["role"] == "assistant" and 0 in marks else {})
