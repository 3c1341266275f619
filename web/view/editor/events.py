"""The events of a rule about a conversation, on the form: how one is written, and a list of them."""

from functools import lru_cache

from policylab.reports.markup import Html, el, join
from policylab.scorer.actions.base import ConversationRule
from policylab.scorer.conversation import AGENT, CUSTOMER
from policylab.scorer.kinds import KINDS
from policylab.scorer.meanings import Meaning, catalogue
from policylab.scorer.policy import Policy

EVENT_KEYS = {
    key for kind in KINDS.values() for key, field in kind.fields.items() if field.shape == "events"
}
CLAIM = "claim"  # Only the agent's words can be one.
FORMS = {
    False: "One a line: “call TOOL”, “agent says WORDS”, “customer says WORDS”, or from the list.",
    True: "One a line: “agent says WORDS”, or from the list.",
}


def options(policy: Policy, key: object) -> Html:
    """The tools that the policy names anywhere, and every meaning."""
    rules = (check.rule for check in policy.checks if isinstance(check.rule, ConversationRule))
    tools = () if key == CLAIM else tuple(sorted({tool for rule in rules for tool in rule.tools}))
    return _listed(tools, tuple(policy.meanings), (AGENT,) if key == CLAIM else (CUSTOMER, AGENT))


@lru_cache(maxsize=4)
def _listed(tools: tuple[str, ...], own: tuple[Meaning, ...], speakers: tuple[str, ...]) -> Html:
    known = sorted((catalogue() | {it.id: it for it in own}).values(), key=lambda it: it.means)
    groups = {"The agent calls": {f"call {tool}": tool for tool in tools}}
    for who in speakers:
        groups[f"The {who}"] = {
            f"{who} does {it.id}": it.means for it in known if it.speaker == who
        }
    listed = (
        el("optgroup", (el("option", words, value=it) for it, words in group.items()), label=label)
        for label, group in groups.items()
        if group
    )
    return join(el("option", "Add from the list…", value=""), listed)
