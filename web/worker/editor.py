"""Editing the policy. The file's text is the truth, and the form makes changes to that text."""

import re
import tomllib
from typing import Any

from policylab.scorer.checks import KINDS
from policylab.scorer.errors import InputError
from policylab.scorer.lint import lint
from policylab.scorer.policy_file import BUNDLED, decode_policy, read_policy_text
from policylab.web.view.policy_form import Place, field_at, findings_list, policy_form, prompt_cost
from policylab.web.view.rulebook import checks_table, facts_form, rules_list
from policylab.web.worker.entry import Answer
from policylab.web.worker.policies import policy_of
from policylab.web.worker.reading import read


class Editor:
    def read(self, text: str, opened: int = -1) -> Answer:
        policy = policy_of(text)
        html = {
            "checks": checks_table(policy),
            "rules": rules_list(policy),
            "policy-findings": findings_list(lint(policy, read=None), policy.needs_reader),
        }
        form = policy_form(tomllib.loads(re.sub("\r\n?", "\n", text.lstrip("\ufeff"))), opened)
        answer = {"text": text, "html": html, "form": form, "facts": facts_form(policy)}
        return answer | {"needs_reader": policy.needs_reader}

    def examples(self, policy: str) -> Answer:
        """The findings again, with the sentence reader, for which the form does not wait."""
        return {"html": {"policy-findings": findings_list(lint(policy_of(policy), read))}}

    def bundled(self, name: str) -> Answer:
        return self.read(read_policy_text(BUNDLED / f"{name}.toml"))

    async def open(self, name: str, url: str) -> Answer:
        """The text comes back even if it is no valid policy, so that it can be mended here."""
        from policylab.web.worker.browser import download

        return {"text": decode_policy(await download(url), name)}

    def cost(self, policy: str, price: str) -> Answer:
        return {"html": {"prompt-cost": prompt_cost(policy_of(policy), price)}}

    def edit(self, text: str, place: Place, value: str | None) -> Answer:
        """Set one value, or remove it, keeping the file's comments and layout."""
        import tomlkit

        policy_of(text)
        document: Any = tomlkit.parse(text)
        parent = document
        for key in place[:-1]:
            parent = (
                parent.setdefault(key, tomlkit.table()) if isinstance(key, str) else parent[key]
            )
        if (typed := None if value is None else _typed(place, value)) is not None:
            parent[place[-1]] = typed
        elif isinstance(place[-1], int) or place[-1] in parent:
            del parent[place[-1]]
        return self.read(tomlkit.dumps(document))

    def add(self, text: str, kind: str) -> Answer:
        import tomlkit

        policy = policy_of(text)
        taken = {check.id for check in policy.checks}
        name = next(n for i in range(1, len(taken) + 2) if (n := f"new-check-{i}") not in taken)
        check = {"id": name, "kind": kind, "penalty": 2, "says": ""}
        check |= KINDS[kind].starter(policy.facts.types)
        document = tomlkit.parse(text)
        document.setdefault("check", tomlkit.aot()).append(check)
        return self.read(tomlkit.dumps(document), opened=len(taken))


def _typed(place: Place, text: str) -> Any:
    """A control's text as the file's value. None leaves the key out."""
    _, shape = field_at(place)
    if shape == "tick":
        return True if text == "on" else None
    if not text.strip():
        return None
    if shape == "lines":
        return [line.strip() for line in text.splitlines() if line.strip()]
    if place[-1] == "meanings":
        return text.split()
    if shape == "band":
        return [int(number) for number in re.findall(r"\d{1,9}", text)]
    if shape == "number":
        try:
            return int(number) if (number := float(text)).is_integer() else number
        except ValueError:
            raise InputError(f'"{text}" is not a number.') from None
    return text.strip()
