"""A draft: the rules of a rulebook, written as a policy file in which each waits to be confirmed."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

from policylab.replies.drafting.actions import with_actions
from policylab.replies.drafting.borrowing import slug
from policylab.replies.drafting.files import read_rulebook
from policylab.replies.drafting.matching import with_matcher
from policylab.replies.drafting.outline import outline, tidy
from policylab.replies.drafting.rules import Drafted, rules_of, title_of
from policylab.replies.drafting.sentences import plain
from policylab.replies.drafting.tables import Found, barred
from policylab.replies.drafting.wording import has, is_all, starts_with, wording
from policylab.scorer.conversation import AGENT
from policylab.scorer.errors import InputError
from policylab.scorer.file.lint import lint
from policylab.scorer.file.loading import FORMAT, parse_policy
from policylab.scorer.file.tools import Tool
from policylab.scorer.meanings import Finder, Meaning, Reader, installed_reader

MOST_RULES = 1_500
HEAD = """\
# A draft. Read each rule's `source` against what it checks. Then delete its `confirmed = false`,
# or open this file in the workbench and confirm it there. `review` leaves a rule to a person.
"""

Table = dict[str, Any]


def draft(
    content: bytes | str,
    file: str,
    read: Reader = installed_reader,
    tools: Sequence[Tool] = (),
    find: Finder | None = None,
) -> str:
    """A valid policy's text, from a rulebook's bytes or its pasted text."""
    name, rules, remarks = drafted_rules(content, file, read, tools, find)
    comments = "".join(f"# Not a rule: {remark}\n" for remark in remarks)
    return HEAD + comments + _written(name, rules)[0]


def drafted_rules(
    content: bytes | str,
    file: str,
    read: Reader = installed_reader,
    tools: Sequence[Tool] = (),
    find: Finder | None = None,
) -> tuple[str, list[Drafted], list[str]]:
    """Its name, its rules, and what is no rule, such as its date or its background."""
    title, nodes = title_of(outline(read_rulebook(content, file)))
    if not (rules := with_matcher(partial(rules_of, nodes), read, find)):
        raise InputError(f"{file}: there is no rule in it, nor any other text.")
    rules = [with_actions(rule, tools) for rule in rules] if tools else rules
    binding = [rule for rule in rules if not _is_a_remark(rule)]
    remarks = [" › ".join([*r.section, r.source]) for r in rules if binding and _is_a_remark(r)]
    rules = binding or rules
    if len(rules) > MOST_RULES:
        raise InputError(
            f"{file}: it has {len(rules):,} rules, and a draft may have {MOST_RULES:,}. "
            "Give the part that is about replies."
        )
    name, rules = title or tidy(PurePath(file).stem), _without_rivals(rules)
    # Two rules that contradict each other are both a person's to settle.
    text, sources = _written(name, [rule for rule in rules if rule.found])
    findings = [str(finding) for finding in lint(parse_policy(text, file), read=None)]
    doubted = {s for id_ in sources if any(f'"{id_}"' in f for f in findings) for s in sources[id_]}
    return name, [r.for_a_person() if r.source in doubted else r for r in rules], remarks


def _is_a_remark(rule: Drafted) -> bool:
    said = plain(rule.source).text
    is_binding = rule.found or rule.number or has("binding", said) or has("applies_to", said)
    return rule.is_background or (starts_with("about_the_book", said) and not is_binding)


def _without_rivals(rules: Sequence[Drafted]) -> list[Drafted]:
    """Two different numbers for one threshold mean a condition that was missed."""
    numbers: defaultdict[str, set[object]] = defaultdict(set)
    for rule in rules:
        for key, value in (pair for found in rule.found for pair in _thresholds(found)):
            numbers[key].add(value)
    rivals = {key for key, values in numbers.items() if len(values) > 1}
    bands = [f.values["words"] for rule in rules for f in rule.found if f.place == "reward"]
    if bands and max(low for low, _ in bands) > min(high for _, high in bands):
        rivals |= {"fewest", "most"}
    kept = [
        rule.for_a_person()
        if any(key in rivals for found in rule.found for key, _ in _thresholds(found))
        else rule
        for rule in rules
    ]
    if any(f.place == "case" and f.values["kind"] == "return" for r in kept for f in r.found):
        return kept
    return [r.for_a_person() if any(f.place == "bar" for f in r.found) else r for r in kept]


def _thresholds(found: Found) -> list[tuple[str, object]]:
    values = found.values
    if found.place == "reward":
        ends = zip(("fewest", "most"), values["words"], strict=True)
        return [(end, number) for end, number in ends if 0 < number < 10**6]
    if found.place == "case":
        return [(values["kind"], values["eligible"].split(" and ")[0])]
    if "max" in values and "phrases" not in values:
        return [(f"{found.form.id} {values.get('scope')} {values.get('when')}", values["max"])]
    return []


def _written(name: str, rules: Sequence[Drafted]) -> tuple[str, dict[str, list[str]]]:
    """The text, and each check's sources. Rules that come to the same are one, and count once."""
    import tomlkit

    tables: dict[str, tuple[str, Table, list[Drafted]]] = {}
    facts: Table = {}
    every = [
        (f, rule) for rule in rules for f in ([*rule.found, None] if rule.rest else rule.found)
    ]
    for found, rule in sorted(every, key=lambda pair: bool(pair[0] and pair[0].place == "bar")):
        key, place, values = _entry(found, rule)
        facts |= found.form.facts if found else {}
        _, table, sources = tables.setdefault(key, (place, values, []))
        table |= _joined(table, found)
        sources.append(rule)
    file: Table = {"format": FORMAT, "name": name, "reward": {}, "check": [], "case": []}
    by_id: dict[str, list[str]] = {}
    for place, table, sources in tables.values():
        origin = _origin(sources)
        if place == "reward":
            file[place] = table | origin
        elif place == "case":
            known = {fact: _inline(values) for fact, values in (table["facts"] | facts).items()}
            file[place].append({**table, "rule": tidy(origin["source"]), **origin, "facts": known})
        else:
            id_ = _unused(table["id"], by_id)
            by_id[id_] = [rule.source for rule in sources]
            says = table.get("says") or _says(sources, origin)
            nearest = {"nearest": True} if _is_only_the_nearest(table, sources) else {}
            file[place].append({"id": id_, "says": says} | table | {"id": id_} | nearest | origin)
    own = {meaning.id: meaning for found, _ in every if found for meaning in found.own}
    file["meaning"] = list(map(_meaning, own.values()))
    if file["case"]:
        file["check"].append(wording()["decision"])
    return tomlkit.dumps({key: value for key, value in file.items() if value}), by_id


def _is_only_the_nearest(table: Table, rules: Sequence[Drafted]) -> bool:
    """Sentences written for the rule itself would check it better. A pattern's check has examples."""
    is_whole = len(rules) == len(rules[0].found) == 1 and not rules[0].rest
    is_by_meaning = "meanings" in table and table.keys().isdisjoint(("fails", "phrases", "when"))
    return is_whole and is_by_meaning and table["kind"] in ("forbid", "require")


def _meaning(meaning: Meaning) -> Table:
    import tomlkit

    speaker = {} if meaning.speaker == AGENT else {"speaker": meaning.speaker}
    lists = {"does": meaning.does, "does_not": meaning.does_not}
    sentences = {key: tomlkit.item(list(own)).multiline(True) for key, own in lists.items()}
    return {"id": meaning.id, "means": meaning.means, **speaker, **sentences}


def _entry(found: Found | None, rule: Drafted) -> tuple[str, str, Table]:
    """What tells it from others, where it goes, and its values."""
    if found is None:
        values = {"id": slug(rule.source), "kind": "review", "penalty": 2}
        values |= {"part": rule.rest} if rule.found else {}
        return f"review {rule.source.casefold()}", "check", values
    if found.place == "check":
        phrases = (
            "" if "meanings" in found.values else " ".join(found.values.get("phrases", ())[:1])
        )
        id_ = f"{found.form.id}-{slug(phrases)}" if phrases else found.form.id
        # Stock phrases that two rules name are one check, or a reply would pay twice for the meaning.
        key = {**found.values, "phrases": None} if "meanings" in found.values else found.values
        return repr(sorted(key.items())), "check", {"id": id_, **found.values}
    if found.place == "reward":
        return "reward", "reward", dict(found.values)
    return f"case {found.values.get('kind', 'return')}", "case", dict(found.values)


def _joined(table: Table, found: Found | None) -> Table:
    """What a second rule about the same thing adds to it."""
    if found is None or found.place == "check":
        phrases = [*table.get("phrases", ()), *(found.values.get("phrases", ()) if found else ())]
        return {"phrases": list(dict.fromkeys(phrases))} if phrases else {}
    if found.place == "reward":
        (low, high), (other_low, other_high) = table["words"], found.values["words"]
        return {"words": [max(low, other_low), min(high, other_high)]}
    return barred(table, list(found.values.get("facts", found.values)))


def _origin(rules: Sequence[Drafted]) -> Table:
    sources = {rule.source.casefold(): rule.source for rule in reversed(rules)}
    sections = dict.fromkeys(" › ".join(rule.section) for rule in rules if rule.section)
    ordered = dict.fromkeys(sources[rule.source.casefold()] for rule in rules)
    section = {"section": "; ".join(sections)} if sections else {}
    return {"source": "\n".join(ordered), **section, "confirmed": False}


def _says(rules: Sequence[Drafted], origin: Mapping[str, Any]) -> str:
    """A judge or a prompted model sees only this, so it has the headings that bear on the rule."""
    narrowing = [" › ".join(h for h in r.section if _bears_on(h, r.source)) for r in rules]
    if any(rule.found for rule in rules) or not all(narrowing):
        return tidy(origin["source"])
    return f"{'; '.join(dict.fromkeys(narrowing))}: {tidy(origin['source'])}"


def _bears_on(heading: str, source: str) -> bool:
    said = plain(heading).text
    if has("denial", said) and not has("denial", plain(source).text):
        return True  # "Never say" over "jargon".
    return not is_all("general_heading", said) and not is_all("only_a_heading", said)


def _unused(name: str, taken: Collection[str]) -> str:
    names = (f"{name}-{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(each for each in names if each not in taken)


def _inline(values: Any) -> Any:
    import tomlkit

    if not isinstance(values, dict):
        return values
    table = tomlkit.inline_table()
    table.update(values)
    return table
