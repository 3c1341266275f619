"""Writing proposals into a policy's text, and refusing those whose sentences are too poor."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from policylab.replies.drafting.proposals import CHECKS, Act, Proposal, Wanted
from policylab.scorer.checks import Names
from policylab.scorer.conversation import AGENT, CUSTOMER
from policylab.scorer.errors import InputError
from policylab.scorer.file.lint import unfitted
from policylab.scorer.file.loading import MOST_EXAMPLES, REPLY_KEYS, parse_policy
from policylab.scorer.kinds import KINDS
from policylab.scorer.meanings import Reader, catalogue
from policylab.scorer.table import Table

_NAMING = ("meanings", "if_customer", "if_agent")


class Adopted(NamedTuple):
    """`refused` says of each rule that stays as it was why its check could not be trusted."""

    text: str
    refused: Mapping[Wanted, str]


def adopt(text: str, proposals: Mapping[Wanted, Proposal], read: Reader) -> Adopted:
    """The new meanings are fitted, and tried on sentences that were kept back from that."""
    faulty = {rule: why for rule, each in proposals.items() if (why := _fault_of(each))}
    proposals = {rule: each for rule, each in proposals.items() if rule not in faulty}
    whole, meanings = _written(text, proposals)
    problems = unfitted(parse_policy(whole), read)
    refused = {
        rule: f'"{name}": {problems[name]}'
        for rule, names in meanings.items()
        for name in names
        if name in problems
    }
    kept = {rule: each for rule, each in proposals.items() if rule not in refused}
    return Adopted(_written(text, kept)[0] if refused else whole, faulty | refused)


def _fault_of(proposal: Proposal) -> str:
    """Why its keys make no check."""
    if proposal.check in CHECKS:
        return ""
    try:
        KINDS[proposal.check](Table(proposal.keys, "", "its check", []), Names(None, catalogue()))
    except InputError as error:
        return str(error)
    return ""


def with_proposals(text: str, proposals: Mapping[Wanted, Proposal]) -> str:
    """With no trial, as for meanings of the catalogue."""
    return _written(text, proposals)[0]


def with_sentences(text: str, meaning: str, does: Sequence[str], does_not: Sequence[str]) -> str:
    """More sentences for one of its own meanings. One that stood in the other list moves."""
    import tomlkit

    document = tomlkit.parse(text)
    _extend(_named(document, "meaning", meaning), Act("", does, does_not))
    return tomlkit.dumps(document)


def _written(
    text: str, proposals: Mapping[Wanted, Proposal]
) -> tuple[str, dict[Wanted, list[str]]]:
    """The text, and the ids of the meanings of its own that each rule rests on."""
    import tomlkit

    document, remarks, replaced = tomlkit.parse(text), "", list[str]()
    meanings: dict[Wanted, list[str]] = {rule: [] for rule in proposals}
    for rule, (check, act, if_customer, if_agent, keys) in proposals.items():
        if rule.is_a_meaning and act:
            _extend(_named(document, "meaning", rule.id), act)
            meanings[rule].append(rule.id)
            continue
        table = _named(document, "check", rule.id)
        table.pop("nearest", None)
        if rule.has_a_check and (act or keys):
            table.pop("scope", None)
            replaced += [name for key in _NAMING for name in table.pop(key, ())]
        if check == "background" and table.get("confirmed") is False:
            remarks += f"# Not a rule: {' '.join(rule.words.split())}\n"
            document["check"].remove(table)
        elif keys:
            table.update({"kind": check, "confirmed": False, **keys})
            for key in REPLY_KEYS:
                table.pop(key, None)
        elif act:
            table["kind"], table["confirmed"] = check, False
            for key in ("passes", "fails"):  # They were a judge's, and may lack the trigger.
                table.pop(key, None)
            for key, each in (
                ("meanings", act),
                ("if_customer", if_customer),
                ("if_agent", if_agent),
            ):
                if each:
                    speaker = CUSTOMER if key == "if_customer" else AGENT
                    table[key] = [name := each.ready or _add(document, each, speaker)]
                    meanings[rule].append(name)
            if check == "require" and not (if_customer or if_agent):
                table.setdefault("scope", "conversation")
    checks = document.unwrap().get("check", ())
    values = [check[key] for check in checks for key in check.keys() - {"says", "source"}]
    named = set(re.findall(r"[\w-]+", str(values)))
    for name in {table["id"] for table in document.get("meaning", ())} & {*replaced} - named:
        document["meaning"].remove(_named(document, "meaning", name))
    return remarks + tomlkit.dumps(document), meanings


def _named(document: Any, key: str, name: str) -> Any:
    return next(table for table in document[key] if table["id"] == name)


def _add(document: Any, act: Act, speaker: str) -> str:
    import tomlkit

    tables = document.setdefault("meaning", tomlkit.aot())
    taken = {*catalogue(), *(table["id"] for table in tables)}
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", act.means.lower()))
    stem = "-".join([word for word in words if word not in _FILLERS][:4])[:40] or "meaning"
    names = (f"{stem}-{number}" if number > 1 else stem for number in range(1, len(taken) + 2))
    table = tomlkit.table()
    table.update({"id": next(name for name in names if name not in taken), "means": act.means})
    if speaker == CUSTOMER:
        table["speaker"] = speaker
    _extend(table, act)
    tables.append(table)
    return str(table["id"])


def _extend(table: Any, act: Act) -> None:
    import tomlkit

    for key, new, other in (("does", act.does, act.does_not), ("does_not", act.does_not, act.does)):
        kept = (str(each) for each in table.get(key, ()) if each not in other)
        sentences = list(dict.fromkeys([*kept, *new]))[-MOST_EXAMPLES:]
        table[key] = tomlkit.item(sentences).multiline(True)


_FILLERS = frozenset(("a", "an", "the", "that", "to", "of", "or", "and", "is", "their", "they"))
