"""`policylab policy draft` and `examples`: from rules in prose to checks."""

import argparse
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path

from policylab import meaning
from policylab.cli.console import Commands, command, require_extra
from policylab.kit.backends import endpoint, local
from policylab.kit.core.journal import digest
from policylab.kit.core.script import at_least
from policylab.meaning.cache import cache_folder
from policylab.replies.drafting import proposals
from policylab.replies.drafting.adoption import adopt
from policylab.replies.drafting.proposals import Proposal, Wanted, wanted_by
from policylab.replies.files import bytes_of
from policylab.replies.texts import decode
from policylab.reports.console import say
from policylab.reports.outputs import (
    check_output,
    refuse_to_replace,
    write_whole,
    writing,
)
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import decode_policy, parse_policy, read_policy_text
from policylab.scorer.file.plain_words import band_in_words, case_in_words, check_in_words
from policylab.scorer.file.tools import Tool, read_tools, tools_named
from policylab.scorer.meanings import installed_reader
from policylab.scorer.policy import Policy

MAX_TOKENS = 12_000  # A rule's sentences take about 3,000, and a model may reason first.

Found = Mapping[Wanted, Proposal | str]  # In place of a proposal, why there is none.


def add_actions(actions: Commands) -> None:
    add = (parser := command(actions, "draft", draft)).add_argument
    add("rulebook", type=Path, metavar="RULEBOOK", help="text, Markdown, .docx or JSON; - is stdin")
    add("-o", "--output", type=Path, required=True, metavar="FILE")
    _add_model(parser, parser)
    parser = command(actions, "examples", examples)
    parser.add_argument("policy", type=Path, metavar="FILE", help="it is rewritten in place")
    add = (ways := parser.add_mutually_exclusive_group(required=True)).add_argument
    add("--prompt", action="store_true", help="print a prompt for any chat assistant")
    add("--answer", type=Path, metavar="FILE", help="its answer to that prompt; - is stdin")
    _add_model(parser, ways)


def _add_model(parser: argparse.ArgumentParser, ways: argparse._ActionsContainer) -> None:
    about = "writes the example sentences: at --url, or else on this machine"
    ways.add_argument("--model", metavar="NAME|DIR", help=about)
    about = f"of that model, which is sent only the rules' words. Its key is in {endpoint.KEY}"
    parser.add_argument("--url", metavar="BASE_URL", help=about)
    about = "your bot's JSON list of tools, or their names with commas between them"
    parser.add_argument("--tools", metavar="FILE|NAMES", help=about)
    about = f"of one answer from --url, with its reasoning (default: {MAX_TOKENS})"
    parser.add_argument("--max-tokens", type=at_least(1), metavar="N", help=about)


def draft(options: argparse.Namespace) -> None:
    """Turn a rulebook in prose into a policy, in which each rule waits to be confirmed."""
    from policylab.replies.drafting import files, policy_text

    _check_model(options)
    path, name = options.rulebook, str(options.output)
    with _journal(options, options.output) as journal, writing(options.output, [path]) as output:
        content = _content(path, files.MAX_BYTES + 1)
        file = "The rulebook" if str(path) == "-" else str(path)
        text = policy_text.draft(content, file, tools=_tools(options), find=meaning.find)
        policy = parse_policy(text, name)
        refuse_to_replace(options.output, None if options.model else text.encode())
        if options.model and wanted_by(policy):
            text, refused = _adopted(text, _ask(options, policy, journal), name)
            policy = parse_policy(text, name)
            for rule, why in refused.items():
                say(f"{rule.id}: left as it was: {why}")
        output.write(text.encode())
    checks = [check for check in policy.checks if not check.rule.needs_a_judge]
    rules = [(f"{c.id}: {c.says}", check_in_words(c)) for c in checks if c.kind != "decision"]
    rules += [(f"{kind.name}: {kind.rule}", case_in_words(kind)) for kind in policy.kinds]
    rules += [("The word band", band_in_words(policy.band))] if policy.band else []
    for words, checked in rules:
        say(f"{words}\n    {checked}")
    say(f"Checked: {len(rules):,}. Left to a person: {len(policy.checks) - len(checks):,}.")
    if wanted_by(policy) and not options.model:
        say("`policylab policy examples` can turn more of them into checks, and sharpen others.")
    say(to_confirm(policy))


def examples(options: argparse.Namespace) -> int:
    """Turn the rules that are left to a person into checks, with sentences that a model writes."""
    _check_model(options)
    path, name = options.policy, str(options.policy)
    policy = parse_policy(read_policy_text(path), name)
    if not (wanted := wanted_by(policy)):
        say(f"{path} has no rule that is left to a person, and no meaning that lacks sentences.")
        return 0
    if options.prompt:
        sys.stdout.buffer.write(proposals.prompt_for(wanted, _tools(options)).encode())
        return 0
    check_output(path, [options.answer] if options.answer else [])
    with _journal(options, path) as journal:
        found = _read(options.answer, wanted) if options.answer else _ask(options, policy, journal)
        before = read_policy_text(path)  # A model may take minutes, in which the file was edited.
        waiting = wanted_by(parse_policy(before, name))
        found = {rule: found.get(rule, "the answer does not cover it.") for rule in waiting}
        text, refused = _adopted(before, found, name)
        if read_policy_text(path) != before:
            raise InputError(
                f"{path}: it was edited meanwhile, so it is left as it is. Run this again."
            )
        if text != before:
            write_whole({path: text.encode()})
    policy = parse_policy(text, name)
    for rule in waiting:
        became = f"Left as it was: {refused[rule]}" if rule in refused else _became(rule, policy)
        say(f"{rule.id}: {rule.words}\n    {became}")
    left = len(wanted_by(policy))
    say(f"Settled: {len(waiting) - left:,}. Still waiting: {left:,}.")
    if policy.unconfirmed:
        say(to_confirm(policy))
    return 1 if refused and text == before else 0


def to_confirm(policy: Policy) -> str:
    return (
        f"Rules to confirm: {policy.unconfirmed:,}. Read each against its `source` and delete its "
        "`confirmed = false`, or open the file in the workbench."
    )


def _check_model(options: argparse.Namespace) -> None:
    if options.url is not None and not options.model:
        raise InputError("--url needs --model, the name of the model there.")
    if options.model == "":
        raise InputError("--model needs a model's name, or its folder.")
    if options.max_tokens and options.url is None:
        raise InputError("--max-tokens is for a model at --url.")


def _tools(options: argparse.Namespace) -> list[Tool]:
    if not (given := options.tools):
        return []
    if Path(given).suffix == ".json" or "/" in given or os.path.isfile(given):
        return read_tools(decode(bytes_of(Path(given)), given), given)
    return tools_named(given)


def _content(path: Path, most: int) -> bytes:
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
        return file.read(most)


def _read(path: Path, wanted: list[Wanted]) -> Found:
    name = "The answer" if str(path) == "-" else str(path)
    data = _content(path, 4 * proposals.MOST_CHARACTERS + 1)
    return proposals.read_answer(decode(data, name), wanted, name)


@contextmanager
def _journal(options: argparse.Namespace, policy: Path) -> Iterator[Path]:
    """Where an endpoint's answers wait until they are in the policy, in case the command stops."""
    path = cache_folder() / "examples" / f"{digest(str(policy.absolute()))}.jsonl"
    yield path
    if options.url:
        path.unlink(missing_ok=True)


def _ask(options: argparse.Namespace, policy: Policy, journal: Path) -> Found:
    if options.url is not None:
        require_extra("audit", endpoint.LIBRARIES)
        from policylab.kit.examples.remote import ask_endpoint

        limit = options.max_tokens or MAX_TOKENS
        return ask_endpoint(
            wanted_by(policy), options.url, options.model, limit, journal, _tools(options)
        )
    require_extra("tune", local.LIBRARIES)
    from policylab.kit.examples.small_model import SmallModel
    from policylab.kit.examples.writer import write_checks

    return write_checks(policy, SmallModel(options.model, rough=True), meaning.find)


def _adopted(text: str, found: Found, name: str) -> tuple[str, dict[Wanted, str]]:
    """The new text, which is sure to open again, and why some rules stay as they were."""
    usable = {rule: each for rule, each in found.items() if isinstance(each, Proposal)}
    text, refused = adopt(text, usable, installed_reader)
    parse_policy(decode_policy(text.encode(), name), name)
    return text, {rule: why for rule, why in found.items() if isinstance(why, str)} | dict(refused)


def _became(rule: Wanted, policy: Policy) -> str:
    if rule.is_a_meaning:
        return "It has its sentences."
    own = (check_in_words(check) for check in policy.checks if check.id == rule.id)
    return next(own, "Not a rule, so it is now a comment.")
