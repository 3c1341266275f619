"""The switches of a run. One table drives the page's controls, its URL and `--set`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from policylab.scorer.errors import InputError, suggest
from policylab.scorer.policy import Policy
from policylab.scorer.score import DODGED

REPLIES_PER_STEP = 16
CHECK_PREFIX = "check."

_ON_OFF = {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}


def _switch(default: Any, label: str, expect: str, **limits: Any) -> Any:
    return field(default=default, metadata={"label": label, "expect": expect, **limits})


@dataclass(frozen=True)
class Settings:
    decision_check: bool = _switch(
        True, "Decision check", "Off: only wording is rewarded, so decisions stay as they were."
    )
    base_penalty: bool = _switch(
        True,
        "Base-model penalty",
        "Off: replies drift from the way the base writes, and repeat themselves more.",
    )
    seed: int = _switch(
        0, "Seed", "Another seed draws other cases and other replies.", low=0, high=999_999_999
    )
    steps: int = _switch(160, "Steps", "Each step is 16 replies and one update.", low=1, high=2_000)
    kernels: bool = _switch(
        True, "Fast kernels", "Off: the same arithmetic in plain numpy, many times slower."
    )
    baseline: bool = _switch(
        True,
        "Group baseline",
        "Off: every reply is pushed up by its whole reward, so the model repeats whatever it wrote first.",
    )
    group_size: int = _switch(
        4,
        "Group size",
        "Replies to one case. Larger groups see fewer cases; a group of 1 has nothing to compare.",
        choices=(1, 2, 4, 8, 16),
    )
    learning_rate: float = _switch(
        1.0,
        "Learning rate",
        "A multiple of the tuned rate. Lower is slower; much higher garbles the text.",
        low=0,
        high=100,
    )
    temperature: float = _switch(
        1.0,
        "Temperature",
        "Lower hides rare slips from training, so they are never mended. Higher makes more.",
        low=0.1,
        high=3,
    )
    rank: int = _switch(
        8,
        "Adapter rank",
        "How many directions each matrix can change in. This task needs very few.",
        choices=(1, 2, 4, 8, 16, 32),
    )
    output_bias: bool = _switch(
        True,
        "Output bias",
        "Off: the adapter has to drop bad words by itself, so wording comes later.",
    )
    head_start: bool = _switch(
        True,
        "Head start",
        "Off: the adapter is blind to the channels that show the case's number, so decisions come later.",
    )
    silence_earns_nothing: bool = _switch(
        True,
        "No pay for silence",
        "Off: a reply that dodges the decision loses only what the rulebook fines it.",
    )
    checks_off: frozenset[str] = frozenset()

    def ignored_checks(self, policy: Policy) -> frozenset[str]:
        """The checks that do not count in the reward. They still count for compliance."""
        ignored = self.checks_off | (frozenset() if self.decision_check else policy.decision_checks)
        return ignored if self.silence_earns_nothing else ignored | {DODGED}

    def changes(self) -> dict[str, str]:
        """What differs from the defaults, as `read_settings` takes it."""
        values = {name: getattr(self, name) for name in SWITCHES}
        changed = {n: spell(v) for n, v in values.items() if v != SWITCHES[n].default}
        return changed | {CHECK_PREFIX + check: "off" for check in sorted(self.checks_off)}


SWITCHES = {switch.name: switch for switch in fields(Settings) if switch.metadata}


def spell(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return str(value).removesuffix(".0")


def read_settings(given: Mapping[str, str], policy: Policy) -> Settings:
    checks = {CHECK_PREFIX + check.id: check.id for check in policy.checks}
    settings = Settings()
    for name, text in given.items():
        if name in checks:
            off = set() if _on_or_off(name, text) else {checks[name]}
            settings = replace(settings, checks_off=settings.checks_off | off)
        elif name in SWITCHES:
            settings = replace(settings, **{name: _value(name, text)})
        else:
            raise InputError(f'unknown setting "{name}". {suggest(name, [*SWITCHES, *checks])}')
    return settings


def _on_or_off(name: str, text: str) -> bool:
    if text.strip().lower() not in _ON_OFF:
        raise InputError(f'the setting "{name}" has to be on or off, not "{text}".')
    return _ON_OFF[text.strip().lower()]


def _value(name: str, text: str) -> Any:
    default, limits = SWITCHES[name].default, SWITCHES[name].metadata
    if isinstance(default, bool):
        return _on_or_off(name, text)
    try:
        value = int(text) if isinstance(default, int) else float(text)
    except ValueError:
        value = math.nan
    if "choices" in limits:
        allowed, wanted = value in limits["choices"], ", ".join(map(str, limits["choices"]))
        wanted = f"one of {wanted}"
    else:
        allowed = limits["low"] <= value <= limits["high"]
        whole = "whole " if isinstance(default, int) else ""
        wanted = f"a {whole}number from {limits['low']:,} to {limits['high']:,}"
    if not allowed:
        raise InputError(f'the setting "{name}" has to be {wanted}, not "{text}".')
    return value
