"""Rules about tools and order, which can be drafted only if the tools' names are known."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from policylab.replies.drafting.rules import Drafted
from policylab.replies.drafting.sentences import Plain, plain, sentences_of
from policylab.replies.drafting.tables import Found
from policylab.replies.drafting.wording import Form
from policylab.scorer.actions.calls import tool_key
from policylab.scorer.file.tools import Tool

PENALTY = 3
LONGEST = 600  # Characters in a sentence.

Check = tuple[str, dict[str, Any]]  # Its id, and its keys.


@cache
def _wording() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def with_actions(rule: Drafted, tools: Sequence[Tool]) -> Drafted:
    """A check on what was done takes the place of one on words. Other sentences stay a person's."""
    found, rest = [], []
    for sentence in sentences_of(rule.source):
        checks = list(_checks(plain(sentence), tools)) if len(sentence) <= LONGEST else []
        found += [
            Found(Form(id_), "check", keys | {"penalty": PENALTY}, sentence) for id_, keys in checks
        ]
        rest += [] if checks else [sentence]
    return replace(rule, found=found, rest=" ".join(rest), is_background=False) if found else rule


def _checks(said: Plain, tools: Sequence[Tool]) -> Iterator[Check]:
    text = said.text.lower().rstrip(".! ")
    writing = [t for t in tools if not t.only_reads and not _has("hands_over", t.name.lower())]
    for name, id_, most in (
        ("one_call", "one-call-at-a-time", "calls == 1"),
        ("no_words", "no-text-with-a-call", "words == 0"),
    ):
        if _has(name, text):
            yield id_, {"kind": "call", "tools": ["*"], "only_if": f"turn.{most}"}
    if parts := _parts("status", text):
        yield from _status(parts, said.quotes[int(parts["value"])], tools, writing)
    elif (parts := _parts("claim", text)) and (meant := _named(parts["deed"], writing)):
        yield from _claim(meant)
    elif _has("asks_for_a_person", text) and _has("hands_over", text):
        yield from _handing_over(text, tools)
    elif not _has("narrowing", re.sub(r"\bonly when\b|\beven (?:if|when)\b", "", text)):
        yield from _of_any_call(text, tools, writing)


def _of_any_call(text: str, tools: Sequence[Tool], writing: Sequence[Tool]) -> Iterator[Check]:
    if once := re.search(_wording()["once"], text):
        things = {_words(tool)[1] for tool in tools if tool.only_reads and _words(tool)[1:]}
        for tool in _named(text[: once.end()], writing):
            keys = _keys(tool, *(word for word in _words(tool) if word in things))
            per = {"per": f"args.{keys[0]}"} if keys else {}
            yield f"{_slug(tool)}-once", {"kind": "once", "never_twice": _calls([tool]), **per}
    elif (parts := _parts("ceiling", text)) and (meant := _named(parts["deed"], writing)):
        for tool in meant:
            given = tool.parameters.get("properties") or ["amount"]
            for key in [key for key in given if _has("amount", key) and key.isidentifier()][:1]:
                in_units = " / 100" if _has("in_hundredths", key.lower()) else ""
                only_if = f"number(args.{key}){in_units} <= {parts['most'].replace(',', '')}"
                yield (
                    f"{_slug(tool)}-limit",
                    {"kind": "call", "tools": [tool.name], "only_if": only_if},
                )
    elif sequence := next(
        filter(None, (_found(each, text) for each in _wording()["sequences"])), None
    ):
        yield from _in_order(sequence["first"], sequence["then"], tools, writing)
    elif _has("identity", text) and _has("at_the_start", text):
        yield from _in_order(text, "anything", tools, writing)


def _in_order(
    first: str, then: str, tools: Sequence[Tool], writing: Sequence[Tool]
) -> Iterator[Check]:
    later = writing if _has("any_change", then) else _named(then, writing)
    keys = {"kind": "order", "before": _calls(later)}
    if not later:
        return
    if _has("identity", first):
        asking = _calls([t for t in tools if _has("identifies", t.name.lower())])
        keys["before"] = [call for call in keys["before"] if call not in asking]
        if keys["before"]:
            yield (
                "identity-first",
                keys | {"must_have": asking or ["agent does verifying-identity"]},
            )
    elif _has("agreement", first):
        agrees = ["customer does customer-agrees", "customer says yes"]
        yield "confirm-first", keys | {"must_have": agrees, "within": "exchange"}
    elif earlier := _named(first, [tool for tool in tools if tool not in later]):
        yield f"{_slug(earlier[0])}-first", keys | {"must_have": _calls(earlier)}


def _status(
    parts: dict[str, str], value: str, tools: Sequence[Tool], writing: Sequence[Tool]
) -> Iterator[Check]:
    thing = parts["thing"].removesuffix("s")
    looking = _named(f"look up {thing}", [tool for tool in tools if tool.only_reads])
    meant = _named(f"{parts['deed']} {thing}", writing)
    if len(looking) == 1 and meant:
        shared = (k for k in _keys(looking[0], thing) if all(k in _keys(t, thing) for t in meant))
        given = ", ".join(f"{key} = args.{key}" for key in shared)
        only_if = f"{tool_key(looking[0].name)}({given}).status == {value!r}"
        keys = {"kind": "call", "tools": [tool.name for tool in meant], "only_if": only_if}
        yield f"{parts['deed']}-only-if-{value.replace(' ', '-')}", keys


def _claim(meant: Sequence[Tool]) -> Iterator[Check]:
    for tool in meant:
        if "refund" in _words(tool):
            yield (
                "refund-was-made",
                {"kind": "claim", "claim": ["agent does grant"], "needs": [tool.name]},
            )
        elif "cancel" in _words(tool):
            said = (f"agent says {words}" for words in _wording()["cancelled"])
            yield (
                "cancellation-was-made",
                {"kind": "claim", "claim": list(said), "needs": [tool.name]},
            )


def _handing_over(text: str, tools: Sequence[Tool]) -> Iterator[Check]:
    if (ways := [t for t in tools if _has("hands_over", t.name.lower())]) and "never" not in text:
        asked = "manager" if re.search("manager|supervisor", text) else "human"
        keys = {"after": [f"customer does asks-for-a-{asked}"], "must_have": _calls(ways)}
        yield f"hand-over-to-a-{asked}", {"kind": "order", **keys}


def _named(text: str, tools: Sequence[Tool]) -> list[Tool]:
    """Those whose verb is in the text. Of those with one verb, the ones whose other words are too."""
    if exact := [tool for tool in tools if "_" in tool.name and tool.name.lower() in text]:
        return exact
    by_verb: dict[str, list[tuple[int, Tool]]] = {}
    for tool in tools:
        verb, *rest = _words(tool)
        verb = next(
            (key for key, alike in _wording()["verbs_alike"].items() if verb in alike), verb
        )
        shared = sum(bool(re.search(_stem(word), text)) for word in rest if len(word) > 2)
        is_said = re.search(rf"\b(?:{_wording()['verbs'].get(verb) or _stem(verb)})", text)
        # "Refund" is said of issue_refund, but "issue" alone is not.
        if shared if verb == "issue" else is_said and (shared or verb != "get"):
            by_verb.setdefault(verb, []).append((shared, tool))
    return [tool for own in by_verb.values() for n, tool in own if n == max(n for n, _ in own)]


def _words(tool: Tool) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tool.name).lower()) or [""]


def _stem(word: str) -> str:
    return r"\b" + re.escape(re.sub("(?<=...)[esy]$", "", word))


def _keys(tool: Tool, *things: str) -> list[str]:
    """The arguments that say which thing it acts on. A wrong guess leaves a check "not checked"."""
    given = tool.parameters.get("properties") or [f"{thing}_id" for thing in things]
    return [key for key in given if key.isidentifier() and _has("a_key", key)]


def _calls(tools: Sequence[Tool]) -> list[str]:
    return [f"call {tool.name}" for tool in tools]


def _slug(tool: Tool) -> str:
    return "-".join(_words(tool))


def _has(name: str, text: str) -> bool:
    return bool(re.search(_wording()[name], text))


def _parts(name: str, text: str) -> dict[str, str] | None:
    return _found(_wording()[name], text)


def _found(source: str, text: str) -> dict[str, str] | None:
    """A pattern's groups. A name may stand twice, the second time with a 2."""
    match = re.search(source, text)
    groups = match.groupdict() if match else {}
    return {name.rstrip("2"): part for name, part in groups.items() if part is not None} or None
