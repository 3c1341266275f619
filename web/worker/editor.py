"""Editing the policy. The file's text is the truth, and the form makes changes to that text.

An answer has the new `text`, and by id the `parts` that show it. `said` tells what was done, and
`focus` has the ids at which the keyboard should go on, the best first.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations

from policylab.reports.markup import counted
from policylab.scorer.errors import InputError
from policylab.scorer.file.lint import lint, stale_words
from policylab.scorer.file.loading import (
    BUNDLED,
    MAX_BYTES,
    decode_policy,
    looks_like_a_policy,
    read_policy_text,
)
from policylab.scorer.file.plain_words import band_in_words
from policylab.web.view.policy_fields import Place, controls_of, fields_of, table_at
from policylab.web.view.policy_form import Form, findings_list, id_of, prompt_cost
from policylab.web.view.rulebook import checks_table, facts_form, rules_list
from policylab.web.worker import edits
from policylab.web.worker.edits import Edit, file_of
from policylab.web.worker.entry import Answer
from policylab.web.worker.policies import policy_of
from policylab.web.worker.reading import read

MOST_RETRIED = 4
PASTED = "Our rulebook"


class Editor:
    def read(self, text: str) -> Answer:
        form = _form(text)
        return _shown(text, form) | {"form": form.settled(), "cards": form.cards()}

    def examples(self, policy: str) -> Answer:
        """The findings again, with the sentence reader, for which the form does not wait."""
        rules = policy_of(policy)
        return {"html": {"policy-findings": findings_list(lint(rules, read) + stale_words(rules))}}

    def cost(self, policy: str, price: str) -> Answer:
        return {"html": {"prompt-cost": prompt_cost(policy_of(policy), price)}}

    def bundled(self, name: str) -> Answer:
        text = read_policy_text(BUNDLED / f"{name}.toml")
        return self.read(text) | {"said": f"Started from “{policy_of(text).name}”."}

    async def open(self, name: str, url: str, size: int = 0) -> Answer:
        from policylab.web.worker.browser import download

        if size > MAX_BYTES:
            raise InputError(f"{name}: a policy may have {MAX_BYTES:,} bytes at most.")
        return self.opened(name, await download(url))

    def opened(self, name: str, data: bytes) -> Answer:
        """A policy with a fault comes back as text alone, to be mended. Any other file is refused."""
        if not looks_like_a_policy(data.decode(errors="replace").replace("\0", "")):
            raise InputError(
                f"{name} is not a policy file, so nothing has changed. "
                "If it is a rulebook in prose, have its rules drafted in the workbench."
            )
        text = edits.as_in_a_box(decode_policy(data, name))
        with suppress(InputError):
            return self.read(text) | {"said": f"Opened {name}."}
        return {"text": text, "said": f"Opened {name}, which has a fault."}

    async def rulebook(self, name: str, url: str, size: int = 0) -> Answer:
        """A chosen or dropped file, which may turn out to be a policy already."""
        from policylab.replies.drafting.files import refuse_too_large
        from policylab.web.worker.browser import download

        refuse_too_large(size, name)
        data = await download(url)
        is_policy = name.lower().endswith(".toml")
        return self.opened(name, data) if is_policy else self.draft(data, name)

    def draft(self, content: bytes | str, name: str = PASTED) -> Answer:
        from policylab.replies.drafting.policy_text import draft

        if isinstance(content, str) and looks_like_a_policy(content):
            return self.opened("the pasted policy", content.encode(errors="replace"))
        text = draft(content, name)
        said = f"Drafted {counted(policy_of(text).unconfirmed, 'rule')}."
        return self.read(text) | {"said": said, "focus": ["to-confirm"]}

    def edit(self, text: str, place: Place, value: str, refused: Sequence[Edit] = ()) -> Answer:
        """One control's new text. Those that were `refused` before are tried again beside it.

        The form is patched and not redrawn, since by now its user is typing in the next control.
        """
        policy_of(text)
        wanted = [*refused[-MOST_RETRIED:], (place, value)]
        new, taken = _most_of(text, wanted)
        notes = {id_of(edit[0]): _refusal(new, edit) for edit in wanted if edit not in taken}
        before, form = file_of(text), _form(new)
        answer: Answer = _shown(new, form) | {"refused": notes, "values": {}, "said": ""}
        for rule in (place[:-1] for place, _ in taken):
            answer["parts"] |= form.texts_of(rule)
            answer["values"] |= {id_of(c.place): c.text for c in controls_of(form.file, rule)}
            was, now = table_at(before, rule), table_at(form.file, rule)
            answer["said"] = _what_became_of_the_words(rule, was, now)
            if fields_of(before, rule) != fields_of(form.file, rule) or (
                was.get("confirmed") != now.get("confirmed")
            ):
                answer |= self.read(new) | {"focus": [f"{id_of(place)}-field", "policy-undo"]}
        return answer

    def add(self, text: str, kind: str) -> Answer:
        new, rule = edits.with_new(text, kind)
        first = controls_of(file_of(new), rule)[0].place
        return self.read(new) | {"said": f"Added a {rule[0]}.", "focus": [f"{id_of(first)}-field"]}

    def remove(self, text: str, place: Place) -> Answer:
        answer = self._settle(text, edits.without(text, place), place, "Removed {}.")
        return answer | {"renumbered": True}

    def leave(self, text: str, place: Place) -> Answer:
        band = policy_of(text).band
        in_words = band_in_words(band) if band and place[0] == "reward" else ""
        new = edits.left_to_a_person(text, place, in_words)
        return self._settle(text, new, place, "Left {} to a person.") | {"renumbered": True}

    def confirm(self, text: str, place: Place | None = None) -> Answer:
        """With no place, all that are left."""
        if place is not None:
            return self._settle(text, edits.confirmed(text, [place]), place, "Confirmed {}.")
        rest = _form(text).unconfirmed
        said = f"Confirmed {counted(len(rest), 'rule')}."
        return self.read(edits.confirmed(text, rest)) | {"said": said, "focus": ["policy-summary"]}

    def _settle(self, text: str, new: str, rule: Place, said: str) -> Answer:
        """The keyboard goes on to the rule that has taken this one's place."""
        waiting, still = _form(text).unconfirmed, _form(new).unconfirmed
        if rule not in waiting:
            focus = [f"{id_of(rule)}-title", "add-check"]
        elif still:
            focus = [f"{id_of(still[min(waiting.index(rule), len(still) - 1)])}-confirm"]
        else:
            focus = []
        table = table_at(file_of(text), rule)
        name = "the word band" if rule[0] == "reward" else f"“{table.get('id', table['kind'])}”"
        return self.read(new) | {"said": said.format(name), "focus": [*focus, "policy-summary"]}


def _form(text: str) -> Form:
    policy = policy_of(text)
    return Form(file_of(text), policy)


def _shown(text: str, form: Form) -> Answer:
    policy = form.policy
    findings = lint(policy, read=None) + stale_words(policy)
    parts = {
        "checks": checks_table(policy),
        "rules-in-words": rules_list(policy),
        "policy-summary": form.summary(),
        "policy-findings": findings_list(findings, policy.needs_reader),
    }
    facts = {"facts": facts_form(policy), "needs_reader": policy.needs_reader}
    return {"text": text, "parts": parts, "unconfirmed": policy.unconfirmed, **facts}


def _most_of(text: str, wanted: Sequence[Edit]) -> tuple[str, Sequence[Edit]]:
    """Clearing a check's phrases is refused alone, and right together with giving it a pattern."""
    for count in range(len(wanted), 0, -1):
        for chosen in combinations(wanted[::-1], count):
            with suppress(InputError):
                return edits.with_values(text, chosen[::-1]), chosen
    return text, ()


def _refusal(text: str, edit: Edit) -> str:
    """Without its line in the file, since it is shown at its control."""
    try:
        edits.with_values(text, [edit])
    except InputError as error:
        cause = re.sub(
            r'^The policy, line \d+(?:, (?:check|case) ".*?"|, [^:]*)?: ', "", str(error)
        )
        return f"Not applied: {cause}"
    except KeyError:  # Its check is of another kind by now.
        pass
    return "Not applied."


def _what_became_of_the_words(rule: Place, was: Answer, now: Answer) -> str:
    key = edits.WORDS.get(str(rule[0]) if rule else "", "")
    changed = [k for k in ("eligible", "when", "expect", "max") if was.get(k) != now.get(k)]
    if not (changed and now.get(key)):
        return "Changed."
    if was.get(key) != now[key]:
        return f"Changed. Its words are now: “{now[key]}”"
    return f"Changed. Check that its words are still right: “{now[key]}”"
