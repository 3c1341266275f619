"""The sentences that could fill each place of a reply to one kind of case, the best group first."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice

from policylab.pretrain.writer.examples import (
    MOST_EXAMPLES,
    Templates,
    as_a_sentence,
    as_given,
    led_by,
    pattern,
    person_in,
    quotable,
    wording,
)
from policylab.pretrain.writer.writer import SIDES
from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.checks import Check
from policylab.scorer.checks.fact import Fact
from policylab.scorer.checks.limit import Limit
from policylab.scorer.checks.repetition import Repetition
from policylab.scorer.checks.require import Require
from policylab.scorer.checks.search import Search
from policylab.scorer.language.text import Text
from policylab.scorer.meanings import Meanings
from policylab.scorer.policy import Policy

Groups = list[list[str]]

STEM = 5  # Letters. "Renew" and "renewal" are one subject.
MOST_REPEATS = 4  # That a slip makes, to pass a `limit`.


class Candidates:
    """`keeping` and `breaking` are by check, and `decisions` by side."""

    def __init__(self, policy: Policy, kind: CaseKind, templates: Templates) -> None:
        self._policy, self._kind, self._currency = policy, kind, templates.currency
        self._facts, general = quotable(policy, kind), wording()
        self._passes = {c.id: templates.pieces(c, c.passes, kind) for c in policy.checks}
        self._fails = {c.id: templates.pieces(c, c.fails, kind) for c in policy.checks}
        passes, person = self._passes.values(), person_in(policy, self._facts)

        self.greetings = _filled(general["greetings"], name=person and f"{{{person}}}")
        self.greetings.append([text for each in passes for text in each.greetings])
        self.wrong_greetings = [text for each in self._fails.values() for text in each.greetings]
        self.wrong_greetings += general["wrong_greetings"]
        self.sign_offs = [[t for each in passes for t in each.sign_offs], general["sign_offs"]]
        self.sign_offs.append([text for c in policy.checks for text in _signatures(c)])
        self.subject_lines = [[general["subject_line"].format(words=self._subject_line())]]
        is_asked = kind.messages or kind.rows
        self.openings = _filled(general["openings"] if is_asked else [], thing=self._thing())
        self.closings = [general["closings"]]
        harmless = (c for c in policy.checks if not isinstance(c.rule, Require | Fact))
        self.remarks = [[t for c in harmless for t in self._passes[c.id].sentences if "?" not in t]]
        self.fillers = general["more"]["fillers"]
        self.vague = general["slips"]["vague"]
        self.dodges = general["decisions"]["dodges"]
        self.decisions = {side: self._decisions(side) for side in SIDES}
        self.keeping = {check.id: self._keeping(check) for check in policy.checks}
        lead_ins = zip(policy.checks, cycle(general["lead_ins"]["slip"]), strict=False)
        self.breaking = {
            check.id: [[led_by(lead_in, text) for text in group] for group in self._breaking(check)]
            for check, lead_in in lead_ins
        }

    def every(self) -> list[str]:
        return list(dict.fromkeys(texts_in([v for k, v in vars(self).items() if k[0] != "_"])))

    def _subject_line(self) -> str:
        topic = pattern("policy_suffix").sub("", self._policy.name)
        kind = " ".join(re.findall(r"[^\W_]+", self._kind.name))
        return re.sub("[{}]", "", f"{topic} ({kind})" if topic else kind.capitalize())

    def _thing(self) -> str | None:
        """A fact that the customer calls theirs, as in "my {item} broke"."""
        for name, values in self._facts.items():
            if all(isinstance(value, str) and value.islower() for value in values[:50]):
                theirs = rf"\b(?:my|our|the) \{{{name}\}}(?:{pattern('after_a_noun').pattern})"
                if any(re.search(theirs, each, re.IGNORECASE) for each in self._kind.messages):
                    return f"{{{name}}}"
        return None

    def _decisions(self, side: str) -> Groups:
        """The policy's own sentences, unless they are about another kind's subject, or give a number."""
        kind, case = self._kind, Case(self._kind.name, {})
        checks = [c for c in self._policy.checks if c.applies("unclear", case) is not False]
        reader = self._policy.decider(case).rules
        subjects, approving = ([w for w in words if "{" not in w] for words in reader.given[:2])
        foreign = self._foreign(subjects)
        named = [subject for subject in subjects if subject[:STEM] in _about(kind)]
        named = named or [subject for subject in subjects if subject[:STEM] not in foreign]

        def suits(text: str) -> bool:
            return not re.search(r"\d", text) and not _mentions(text, foreign)

        own: Groups = []
        for deciding in (True, False):
            ids = [check.id for check in checks if bool(check.rule.decider) is deciding]
            pieces = [each[id_] for id_ in ids for each in (self._passes, self._fails)]
            pieces = pieces if deciding else pieces[::2]
            texts = [text for each in pieces for text in (*each.sentences, *each.clauses)]
            own.append(
                [text for text in texts if deciding or reader.read(Text(text)).value == side]
            )
        verb = next((word for word in approving if re.fullmatch(r"\w+(?:ed|eld)", word)), None)
        subject = min(named or subjects or ["refund"], key=lambda it: not self._is_a_noun(it))
        general = _filled(wording()["decisions"][side], subject=subject, verb=verb)
        groups = [*(list(filter(suits, group)) for group in own), *general, *own]
        bare = [[pattern("lead_in").sub("", text) for text in group] for group in groups]
        return [
            [led_by(lead_in, text) for text in group if text]
            for lead_in in wording()["lead_ins"][side]
            for group in bare
        ]

    def _foreign(self, subjects: Sequence[str] = ()) -> set[str]:
        """The stems of other kinds' names and subjects, where this kind has no word of them."""
        kinds = self._policy.kinds
        stems = {
            word[:STEM] for kind in kinds for word in re.findall("[a-z]{4,}", kind.name.lower())
        }
        stems |= {s[:STEM] for s in subjects if any(s[:STEM] in _about(kind) for kind in kinds)}
        return {stem for stem in stems if stem not in _about(self._kind)}

    def _is_a_noun(self, subject: str) -> bool:
        """As far as can be told: a policy may give "renew" beside "renewal"."""
        texts = [t for c in self._policy.checks for t in (c.says, *c.passes, *c.fails)]
        texts += [t for kind in self._policy.kinds for t in (kind.rule, *kind.messages)]
        owned = rf"(?i)\b(?:your|my|our|the|an?|this) (?:\w+(?<!\bto) )?{re.escape(subject)}\b"
        return bool(pattern("noun").search(subject) or re.search(owned, " | ".join(texts)))

    def _keeping(self, check: Check) -> Groups:
        rule, own = check.rule, self._passes[check.id]
        if not isinstance(rule, Require | Fact):
            return []
        others = [t for each in self._passes.values() for t in (*each.sentences, *each.clauses)]
        if isinstance(rule, Fact):
            quotes = [wording()["quotes"].get(rule.type, [])]
            names = [name for name in rule.facts if name in self._facts]
            general = [g for name in names[-1:] for g in _filled(quotes, fact=f"{{{name}}}")]
        else:
            ready = [*texts_in(wording("meanings")["helpful"]), *wording()["more"]["common"]]
            general = [
                _meant(rule.meanings),
                [text for text in ready if rule.wording.appears(Text(text))],
            ]
            whole = filter(pattern("sentence").fullmatch, rule.wording.written)
            general.append([as_a_sentence(phrase) for phrase in whole if "{" not in phrase])
        # What stands before a "but" is often a refusal, even if the decision check cannot tell.
        plain, foreign = [text for text in own.sentences if " but " not in text], self._foreign()
        ours = [text for text in plain if not _mentions(text, foreign)]
        groups = [
            ours,
            plain,
            own.clauses,
            own.sentences,
            own.sign_offs,
            own.bodies,
            *general,
            others,
        ]
        groups.append([text for text in texts_in(vars(as_given(check.passes))) if "{" not in text])
        return [*self.greetings, *groups, *self.sign_offs]

    def _breaking(self, check: Check) -> Groups:
        rule, own, slips = check.rule, self._fails[check.id], wording()["slips"]
        general: Groups = []
        if isinstance(rule, Require):
            cues = [f'"{each}"' for each in check.if_says.phrases[:2]] if check.if_says else []
            mentions = [slips["mention"].format(words=cue) for cue in cues if "{" not in cue]
            general = [_meant(check.if_agent), mentions] if mentions or check.if_agent else []
        elif isinstance(rule, Fact):
            general = _filled([wording()["misquotes"].get(rule.type, [])], currency=self._currency)
        elif isinstance(rule, Repetition):
            general = [slips["repeated"]]
        elif isinstance(rule, Search):
            times = min(rule.most + 1 if isinstance(rule, Limit) else 1, MOST_REPEATS)
            ready = [t for t in texts_in(wording("meanings")) if rule.wording.appears(Text(t))]
            sentences = _meant(rule.meanings) + ready
            runs = [" ".join(islice(cycle(sentences), at, at + times)) for at in range(3)]
            phrases = [f'"{each}"' for each in rule.wording.written[:2] if "{" not in each]
            mentions = [slips["mention"].format(words=" and ".join([p] * times)) for p in phrases]
            general = [runs if sentences else [], mentions]
        return [own.sentences, own.bodies, *general] if general else []


def _about(kind: CaseKind) -> str:
    messages = [*kind.messages, *(row.message for row in kind.rows[:MOST_EXAMPLES])]
    return " ".join([kind.name, kind.rule, *messages]).lower()


def _mentions(text: str, stems: Iterable[str]) -> bool:
    return any(re.search(rf"(?i)\b{re.escape(stem)}", text) for stem in stems)


def _signatures(check: Check) -> list[str]:
    """Its required phrases, where the rule's words say that they end a reply."""
    if not isinstance(check.rule, Require) or not pattern("signing").search(check.says):
        return []
    phrases = [phrase for phrase in check.rule.wording.written if "{" not in phrase]
    signed = wording()["signed"].format
    return [p if pattern("sign_off").match(p) else signed(words=p) for p in phrases]


def _meant(meanings: Meanings | None) -> list[str]:
    """Sentences that have them."""
    ready = {**wording("meanings")["helpful"], **wording("meanings")["harmful"]}
    return [
        text
        for meaning in (meanings.each if meanings else ())
        for text in (meaning.does[:MOST_EXAMPLES] if meaning.is_own else ready.get(meaning.id, ()))
        if "{" not in text
    ]


def _filled(groups: Sequence[Sequence[str]], **words: str | None) -> Groups:
    """Less the texts that need a word which there is not."""
    missing = [f"{{{name}}}" for name, word in words.items() if word is None]
    return [
        [text.format_map(words) for text in group if not any(slot in text for slot in missing)]
        for group in groups
    ]


def texts_in(nested: object) -> Iterator[str]:
    if isinstance(nested, str):
        yield nested
    elif isinstance(nested, dict | list):
        for each in nested.values() if isinstance(nested, dict) else nested:
            yield from texts_in(each)
