"""The tools' side of a conversation. No tool really runs: each answers from the case's facts."""

import json
import re
from collections.abc import Sequence
from typing import Any

from policylab.scorer.actions.calls import Call, DoubtError
from policylab.scorer.actions.events import is_among
from policylab.scorer.actions.verdicts import rule_of
from policylab.scorer.cases import Case
from policylab.scorer.conversation import Turn
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.file.tools import Tool
from policylab.scorer.policy import Policy

_A_NAME = re.compile(r"\{([\w.]+)\}")
_REFUSES = re.compile(r"(?i)deny|decline|reject|refuse|escalate")


class Toolbox:
    def __init__(self, tools: Sequence[Tool], policy: Policy, file: str) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self.granting = [tool.name for tool in tools if tool.grants] or [
            tool.name for tool in tools if tool.grants is None and _is_named_for(policy, tool)
        ]
        for check in (c for c in policy.conversation_checks if c.id not in policy.skipped):
            for name in rule_of(check).tools:
                if not any(is_among(offered, (name,)) for offered in self.tools):
                    raise InputError(
                        f'{file} has no tool "{name}", which the check "{check.id}" names. '
                        f"{suggest(name, self.tools)} To leave it out, add --skip {check.id}."
                    )
        if policy.decision_checks and not self.granting:
            raise InputError(
                f'{file}: the decision is what the bot does, so add "grants": true to each tool that '
                "gives the customer what they asked for."
            )

    def shown(self, case: Case) -> set[str]:
        """The facts that some tool gives."""
        if any(tool.returns is None and tool.only_reads for tool in self.tools.values()):
            return set(case.facts)
        return set(_A_NAME.findall(json.dumps([tool.returns for tool in self.tools.values()])))

    def wanted(self) -> list[str]:
        """What the bot has to know before it can look anything up."""
        reading = (tool for tool in self.tools.values() if tool.only_reads)
        return list(
            dict.fromkeys(str(n) for t in reading for n in t.parameters.get("required", ()))
        )

    def answer(self, call: Turn, case: Case) -> str:
        if not (tool := self.tools.get(call.tool or "")):
            return f"Error: there is no tool {call.tool}."
        try:
            arguments = Call(0, call).arguments
        except DoubtError:
            return "Error: the arguments are not a JSON object."
        for name in tool.parameters.get("required", ()):
            if name not in arguments:
                return f"Error: {name} is missing."
        facts = {"kind": case.kind, **case.facts}
        if tool.returns is None:
            result = {**arguments, **facts} if tool.only_reads else {"status": "done", **arguments}
        else:
            result = _filled(tool.returns, facts | {f"args.{k}": v for k, v in arguments.items()})
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def _is_named_for(policy: Policy, tool: Tool) -> bool:
    """Such as issue_refund, where a refund is decided. Not so get_refund or deny_refund."""
    deciders = (check.rule.decider for check in policy.checks if check.rule.decider)
    subjects = {word for each in deciders for word in each.rules.given[0] or ["refund"]}
    name = re.sub(r"[\W_]", "", tool.name.lower())
    is_named = any(subject.replace(" ", "") in name for subject in subjects)
    return is_named and not tool.only_reads and not _REFUSES.search(name)


def _filled(template: Any, values: dict[str, Any]) -> Any:
    """ "{amount}" alone is the fact itself, so a number stays a number."""
    if isinstance(template, dict):
        return {key: _filled(each, values) for key, each in template.items()}
    if isinstance(template, list):
        return [_filled(each, values) for each in template]
    if not isinstance(template, str):
        return template
    if whole := _A_NAME.fullmatch(template):
        return values.get(whole[1])
    return _A_NAME.sub(lambda name: str(values.get(name[1], name[0])), template)
