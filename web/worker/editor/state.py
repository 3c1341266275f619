"""The policy editor's state and events. The file's text is the truth, and the form changes that text."""

from collections.abc import Mapping, Sequence
from typing import Any

from policylab.reports.markup import counted
from policylab.scorer.errors import InputError
from policylab.scorer.file.lint import Finding, lint, stale_words, unfitted
from policylab.scorer.file.loading import (
    BUNDLED,
    MAX_BYTES,
    decode_policy,
    looks_like_a_policy,
    read_policy_text,
)
from policylab.scorer.meanings import ReaderError
from policylab.web.view.editor.events import EVENT_KEYS
from policylab.web.view.editor.fields import (
    MEANING,
    NEW_KINDS,
    Place,
    Refused,
    controls_of,
    id_of,
    word_limit_in,
)
from policylab.web.view.editor.form import Form
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.reading import read
from policylab.web.worker.core.screen import Screen
from policylab.web.worker.editor import edits, entries

UNDONE_AT_MOST = 100
_CHOICES_OF_MEANING = ("kind", "meanings", "if_customer", "if_agent")
OVERTAKEN = "Not applied: the policy's text has changed. If it has a fault, mend that first."


class Editor:
    """`draft` is the text in the box, and `policy` the last that was valid. Both are stored by `key`.

    `numbering` changes when rules move to other places. An event from the form says which it saw.
    The form is drawn whole at each `edition`, and else only the rules that were just `edited`.
    If it `asks_first`, the visitor is asked before another policy replaces their edits.
    """

    def __init__(
        self, shipped: str, stored: Mapping[str, str], key: str, asks_first: bool = False
    ) -> None:
        self.shipped, self.key, self._asks_first = shipped, key, asks_first
        self.policy = self.draft = shipped
        self.numbering = self.actions = self.edition = 0
        self.edited: list[Place] = []
        self.error: InputError | None = None
        self.past = [before] if (before := stored.get(f"{key} before")) else []
        self.future: list[str] = []
        self.refused: Sequence[Refused] = ()
        self.said = self.warning = ""
        self.new_kind = next(iter(NEW_KINDS))
        self.findings: list[Finding] = []
        self.unfitted: Mapping[str, str] = {}  # Why each such meaning of its own is not checked.
        self.linted = "", False  # The policy that they are of, and whether the reader had a say.
        self.case_form = "", ""  # A policy, and the form that makes a case of one of its rules.
        self._opened = stored.get(f"{key} opened", "")
        self._form: tuple[object, Form] | None = None
        self._is_typing = self._was_edited = False
        for text in filter(None, (stored.get(key), stored.get(f"{key} draft"))):
            self._show(text)
        self.is_awake = self.draft != shipped  # Until then, it costs a first visit nothing.

    def persist(self, screen: Screen) -> None:
        """What is as it was shipped is kept as nothing, so that it follows the site."""
        screen.store(self.key, "" if self.policy == self.shipped else self.policy)
        screen.store(f"{self.key} draft", self.draft, lambda: self.draft if self.error else "")
        screen.store(f"{self.key} before", self.past[-1] if self.past else "")
        screen.store(f"{self.key} opened", self._opened)

    @property
    def form(self) -> Form:
        key = self.policy, self.numbering, self.refused
        if not self._form or self._form[0] != key:
            self._form = key, Form(edits.file_of(self.policy), policy_of(self.policy), *key[1:])
        return self._form[1]

    def require_valid(self) -> None:
        if self.error:
            raise InputError("The policy in the editor has an error. Mend that first.")

    @property
    def busy(self) -> bool:
        """The sentence reader is too large to fetch for one who only looks at the rules."""
        policy = policy_of(self.policy)
        by_meaning = bool(policy.to_fit) or (self._was_edited and policy.needs_reader)
        return self.is_awake and self.linted != (self.policy, by_meaning)

    def advance(self) -> None:
        """Tries the examples: first those that need no download, and then all."""
        policy, by_meaning = policy_of(self.policy), self.linted == (self.policy, False)
        reader = read if by_meaning else None
        try:
            self.unfitted = unfitted(policy, reader)  # First, since a fit is waited for here.
            self.findings = lint(policy, reader) + stale_words(policy)
        except ReaderError as error:
            self.findings = [*self.findings, Finding("Some examples were not tried", str(error))]
        self.linted = self.policy, by_meaning

    def handle(self, action: str, name: str = "", **arguments: Any) -> Any:
        """The event "edit.undo" is the method `undo`, and so on."""
        self.is_awake, self.actions = True, self.actions + 1
        if action == "wake":
            return None
        self.warning, self.said = "", self.said if action == "save" else ""
        seen = arguments.pop("numbering", None)
        if seen is not None and (self.error or seen != self.numbering):
            raise InputError(OVERTAKEN)
        return getattr(self, action)(**arguments)

    # The text, and its history.

    def adopt(self, text: str, said: str = "", is_typing: bool = False) -> None:
        """A run of typing is undone as one."""
        if (text := edits.as_in_a_box(text)) != self.draft:
            if not (is_typing and self._is_typing):
                self.past = [*self.past, self.draft][-UNDONE_AT_MOST:]
            self.future, self._is_typing, self.is_awake = [], is_typing, True
        self._show(text, said)

    def type(self, text: str) -> None:
        self._was_edited = True
        self.adopt(text, is_typing=True)

    def undo(self) -> None:
        self._step(self.past, self.future, "Undone.")

    def redo(self) -> Answer:
        self._step(self.future, self.past, "Redone.")
        return {"focus": ["policy-redo", "policy-undo"]}

    def revert(self) -> Answer:
        self.adopt(self.policy, "Back at the last valid policy.")
        return {"focus": ["policy-undo"]}

    def save(self) -> Answer:
        if self.error:
            self.warning = "Saved as it stands, which is not yet a valid policy."
        elif self.refused:
            self.warning = "Saved, without the edits that are marked as not applied."
        return {"file": self.draft, "name": "policy.toml"}

    def _step(self, out_of: list[str], into: list[str], said: str) -> None:
        if out_of:
            into.append(self.draft)
            self._is_typing = False
            self._show(out_of.pop(), said)

    def _show(self, text: str, said: str = "") -> None:
        self.draft, self.said, self.error, self.refused = text, said, None, ()
        self.edition, self.edited = self.edition + 1, []
        try:
            old, new = policy_of(self.policy), policy_of(text)
        except InputError as error:
            self.error = error
        else:
            lists = (new.checks, old.checks), (new.kinds, old.kinds), (new.meanings, old.meanings)
            self.numbering += any(len(now) < len(before) for now, before in lists)
            self.policy = text

    # Whole policies.

    def replace(self, text: str, said: str, sure: bool = False) -> Answer:
        if self._asks_first and not sure and self.draft not in (text, self.shipped, self._opened):
            return {"ask": "Replace the policy that you have edited?"}
        self.adopt(text, said)
        self.numbering += 1
        self._opened = self.draft if self._asks_first else ""
        return {"focus": ["to-confirm"]}

    def bundled(self, text: str, sure: bool = False) -> Answer | None:
        if not text:
            return None
        example = read_policy_text(BUNDLED / f"{text}.toml")
        return self.replace(example, f"Started from “{policy_of(example).name}”.", sure)

    async def open(self, files: list[dict[str, Any]], sure: bool = False) -> Answer | None:
        from policylab.web.worker.core.browser import download

        for file in files:
            if file["size"] > MAX_BYTES:
                raise InputError(f"{file['name']}: a policy may have {MAX_BYTES:,} bytes at most.")
            return self.read_file(file["name"], await download(file["url"]), sure)
        return None

    def read_file(self, name: str, data: bytes, sure: bool = False) -> Answer:
        """A policy with a fault is opened as text, to be mended. Any other file is refused."""
        if not looks_like_a_policy(data.decode(errors="replace").replace("\0", "")):
            raise InputError(
                f"{name} is not a policy file, so nothing has changed. "
                "If it is a rulebook in prose, have its rules drafted in the workbench."
            )
        answer = self.replace(decode_policy(data, name), f"Opened {name}.", sure)
        if self.error and "ask" not in answer:
            self.said = f"Opened {name}, which has a fault."
        return answer

    # The form.

    def change(self, place: Place, text: str) -> None:
        new, refused, said = entries.entered(self.policy, (place, text), self.refused)
        if policy_of(new).band and not policy_of(self.policy).band:
            new = edits.with_the_band_once(new)
        edited = [each[:-1] for each in (place, *(it.place for it in self.refused))]
        edition, unconfirmed = self.edition, policy_of(self.policy).unconfirmed
        self.adopt(new, said)
        self.refused, self._was_edited = refused, True
        is_local = place[-1] != "source" and place[0] != MEANING
        # Whether a meaning of one's own is used is told on its fold.
        names_one = place[-1] in _CHOICES_OF_MEANING or place[-1] in EVENT_KEYS
        is_local &= not (policy_of(new).meanings and names_one)
        if is_local and policy_of(new).unconfirmed == unconfirmed:
            self.edition, self.edited = edition, edited

    def add_event(self, place: Place, text: str) -> Answer:
        """One more line in a list of events, as that list stands in its control."""
        waiting = [each.text for each in self.refused if each.place == place]
        applied = [it.text for it in controls_of(self.form.file, place[:-1]) if it.place == place]
        present = [*waiting, *applied][0]
        self.change(place, "\n".join(dict.fromkeys([*present.splitlines(), text])))
        return {"focus": [f"{id_of(place)}-field"]}

    def limit_words(self, place: Place) -> Answer:
        if band := word_limit_in(self.form.file, place):
            self._edited(edits.as_word_limit(self.policy, place, band), "It is a word limit now.")
        return {"focus": ["rule-reward-words-field"]}

    def begin_case(self, place: Place | None = None, **_: Any) -> Answer:
        """With no place, its form is closed."""
        from policylab.web.worker.editor.cases import form

        seen = {"numbering": self.numbering}
        self.case_form = self.policy, form(self.policy, place, seen) if place else ""
        return {"focus": ["new-case-subject", "policy-summary"]}

    def add_case(self, place: Place, fields: dict[str, str]) -> Answer:
        from policylab.web.worker.editor.cases import Sketch, with_case

        new = with_case(self.policy, place, Sketch(**fields))
        self._edited(new, "It is a kind of case now, with a check on its decision.", renumbers=True)
        return {"focus": [f"rule-case-{len(policy_of(new).kinds) - 1}-title"]}

    def watch(self) -> Answer:
        """The page takes the policy to the lab that makes a model for it."""
        self.require_valid()
        return {"hand_over": self.policy}

    def choose_kind(self, text: str) -> None:
        self.new_kind = text

    def add(self) -> Answer:
        new, rule = edits.with_new(self.policy, self.new_kind)
        self._edited(new, f"Added a {rule[0]}.")
        return {"focus": [f"{id_of(controls_of(self.form.file, rule)[0].place)}-field"]}

    def remove(self, place: Place) -> Answer:
        return self._settle(place, edits.without(self.policy, place), "Removed {}.")

    def remove_band(self) -> None:
        """From outside the form, so the keyboard stays where it is."""
        self.require_valid()
        self.remove(["reward"])

    def leave(self, place: Place) -> Answer:
        new = edits.left_to_a_person(self.policy, place)
        return self._settle(place, new, "Left {} to a person.", renumbers=True)

    def confirm(self, place: Place | None = None) -> Answer:
        """With no place, all that are left."""
        rules = self.form.unconfirmed if place is None else [place]
        for refused in self.refused:
            if refused.place[:-1] in rules:
                self.warning = "Not confirmed: one of its edits was not applied."
                return {"focus": [f"{id_of(refused.place)}-field"]}
        new = edits.confirmed(self.policy, rules)
        if place is not None:
            return self._settle(place, new, "Confirmed {}.")
        self._edited(new, f"Confirmed {counted(len(rules), 'rule')}.")
        return {"focus": ["policy-summary"]}

    def _edited(self, text: str, said: str, renumbers: bool = False) -> None:
        """What was refused stays in its control, for as long as that control is the same rule's."""
        numbering, refused = self.numbering, self.refused
        self.adopt(text, said)
        self.numbering += renumbers
        self.refused = refused if numbering == self.numbering else ()

    def _settle(self, rule: Place, new: str, said: str, renumbers: bool = False) -> Answer:
        """The keyboard goes on to the rule that has taken this one's place."""
        before = self.form
        self._edited(new, said.format(before.name_of(rule)), renumbers)
        if rule not in before.unconfirmed:
            return {"focus": [f"{id_of(rule)}-title", "add-check", "policy-summary"]}
        still = self.form.unconfirmed
        following = still[before.unconfirmed.index(rule) :][:1] or still[-1:]
        return {"focus": [*(f"{id_of(each)}-confirm" for each in following), "policy-summary"]}
