"""Which column has which role: as the user says, or else by its heading and what stands under it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from policylab.replies.cells import Row, cell, is_no_text, is_prose
from policylab.replies.dates import read_moment
from policylab.replies.headings import hidden_as, is_shown, nearly_a_fact, role_of, senses, truth
from policylab.replies.mapping import FACT, ROLES
from policylab.replies.parts import BOT, DRAFT
from policylab.replies.picks import chosen_columns
from policylab.replies.records import Reading
from policylab.scorer.conversation import AGENT, CUSTOMER, NOTE
from policylab.scorer.facts import FactBook, is_missing, key_of
from policylab.scorer.language.lazy import lazy

_OF_THE_TICKET = lazy("status|state|priority|subject|title|tags|channel|id$")
_MOST_SIDES = 6
_PLAINLY_CUSTOMERS = ("customer", "client", "enduser", "shopper", "visitor", "inbound", "incoming")
_FORM_OF_TEXT = lazy("html|plaintext|plain|(?<=body)text|text(?=body)")


@dataclass
class Columns:
    """`at` has every role. `choices` are the columns to ask about, if the reply's is not certain.

    Several columns can hide a row (`flags`), give its writer another name (`aliases`) or name the
    customer (`names`). The first of each is the one in `at`. `labels` are the flags that were known
    by their words alone. With `is_vague`, nothing shows that the texts are the team's.
    """

    at: dict[str, int | None]
    choices: list[int] = field(default_factory=list)
    flags: list[int] = field(default_factory=list)
    aliases: list[int] = field(default_factory=list)
    names: list[int] = field(default_factory=list)
    labels: list[int] = field(default_factory=list)
    is_vague: bool = False


def roles_of(facts: FactBook) -> dict[str, str]:
    """Each role that a column can have under a policy, in words."""
    names = [*facts.types, *(["eligible"] if facts.deciding else [])]
    return ROLES | {FACT + name: name.replace("_", " ").capitalize() for name in names}


def recognised(row: Row, reading: Reading) -> int:
    """How much a row looks like a header: a reply's heading counts most."""
    headings = [each.strip() for each in row if isinstance(each, str) and 0 < len(each) < 80]
    chosen = chosen_columns(headings, reading)
    has_reply = chosen.get("reply") in headings or any(
        not senses(heading).isdisjoint(("reply", "text")) for heading in headings
    )
    known = [h for h in headings if senses(h) - {"reply", "text"} or reading.facts.name_of(h)]
    return 100 * has_reply + min(len(known), 99)


def find_columns(
    headings: Sequence[str],
    sample: Sequence[Row],
    facts: FactBook,
    chosen: dict[str, int | None],
    unsure: bool = False,
) -> Columns:
    """In an `unsure` table, a heading such as "body" does not show that its rows are replies."""
    finder = _Finder(headings, sample, chosen)
    finder.find_reply()
    finder.find_the_ticket()
    finder.find_people(facts)
    finder.find_the_rest()
    finder.find_facts(facts)
    finder.doubt_the_reply(unsure)
    finder.found.at = {role: finder.found.at.get(role) for role in roles_of(facts)}
    return finder.found


class _Finder:
    def __init__(
        self, headings: Sequence[str], sample: Sequence[Row], chosen: dict[str, int | None]
    ) -> None:
        self.headings, self.chosen, self.found = headings, chosen, Columns(dict(chosen))
        self.sample = sample
        self.senses = [senses(heading) for heading in headings]
        cells = ([cell(row, index) for row in sample] for index in range(len(headings)))
        self.values = [[value for value in each if not is_missing(value)] for each in cells]

    def find_reply(self) -> None:
        if "reply" in self.chosen:
            return
        named = self._free("reply", where=self._has_words)
        named += self._free("agent", where=self._is_prose)
        if len(named) > 1:  # "Within SLA" under "Response" is no rival to a column of sentences.
            named = [i for i in named if not self._is_labels(i)] or named
        candidates = named or self._free("text", where=self._has_words)
        if len({_FORM_OF_TEXT.sub("", key_of(self.headings[i])) for i in candidates}) == 1:
            # One text, both plain and as HTML. Columns of the very same name stay rivals.
            keys = {key_of(self.headings[i].removesuffix(" (2)")) for i in candidates}
            if len(keys) == len(candidates):
                candidates.sort(
                    key=lambda i: (not self.values[i], "html" in self.headings[i].lower())
                )
                del candidates[1:]
        if len(candidates) == 1:
            self._settle("reply", candidates)
        else:
            self.found.choices = candidates

    def find_the_ticket(self) -> None:
        if tickets := self._free("ticket") + self._free("maybe ticket", where=self._is_an_id):
            self._settle("conversation", tickets)

    def find_people(self, facts: FactBook) -> None:
        """A row is a reply with its agent, or else a turn with its speaker."""
        reply = self.found.at.get("reply")
        is_text = reply is not None and "text" in self.senses[reply]
        has_message = bool(self._free("message", where=self._is_prose))
        by_words = self._free("role", "author", where=self._has_both_sides)
        by_flag = self._free("incoming", "outgoing", where=self._is_truth)
        if reply is not None and ("reply" in self.senses[reply] or (has_message and not is_text)):
            self._settle("speaker", [] if has_message else by_words + by_flag)
        else:
            anywhere = self._free(where=self._has_both_sides)
            by_name = self._people("author") or (
                [] if self._people("agent") else self._people("person")
            )
            by_name = [i for i in by_name if key_of(self.headings[i]) not in ("name", "fullname")]
            one_sided = self._free(where=self._has_the_customers_side) if is_text else []
            known = by_words + by_flag + anywhere + self._free("role") + by_name
            self._settle("speaker", known or self._may_take_turns(facts) or one_sided)
        if self.found.at["speaker"] is not None:
            agents = self._people("author", "agent", "person", "owner")
            if self._names_people(self.found.at["speaker"]):
                self.found.aliases = self._people("author")
                agents = self._people("agent", "owner")
        else:  # Beside a customer's message, "From" is the customer.
            authors = self._people("author")
            authors = [
                i for i in authors if not has_message or "author" in self.headings[i].lower()
            ]
            agents = self._people("agent") + authors + self._people("owner")
        self._settle("agent", agents)
        if (agent := self.found.at["agent"]) is not None and not self.found.aliases:
            self.found.aliases = self._people(
                *self.senses[agent] & {"author", "agent", "owner"}, ""
            )

    def find_the_rest(self) -> None:
        has_speaker = self.found.at["speaker"] is not None
        self._settle("conversation", self._free("id", where=self._repeats) * has_speaker)
        dates = self._free("sent", "dated", "updated", where=self._has_dates)
        unread = [i for i in self._free("sent", "dated") if not self._is_truth(i)]
        self._settle("date", dates + [i for i in unread if "time" not in self.headings[i].lower()])
        # A column called "customer" holds either a name or what the customer wrote.
        wrote = self._free("message") + self._free("customer", "person", where=self._is_prose)
        self._settle("message", [] if has_speaker else wrote)
        names = self._people("customer")
        self.found.names = self._settle("customer", names) + self._people("handle")
        self.found.names += self._people("customer") if "customer" not in self.chosen else []
        flags = self._free("visibility") + self._free("public", NOTE, where=self._is_a_flag)
        flags += self._free("type", where=self._hides) + self._free(
            DRAFT, BOT, where=self._is_truth
        )
        self.found.labels = [i for i in self._free(where=self._tells_notes) if i not in flags]
        flags += self.found.labels
        self.found.flags = self._settle("visibility", flags)
        if "visibility" not in self.chosen:
            # A draft may first turn up below the sample.
            self.found.flags = list(dict.fromkeys(flags + self._free("type")))
        self._settle("kind", self._free("kind"))

    def find_facts(self, facts: FactBook) -> None:
        at = self.found.at
        usable = [i for i in range(len(self.headings)) if i not in (at.get("reply"), at["message"])]
        for role in roles_of(facts).keys() - ROLES.keys() - at.keys():
            name = role.removeprefix(FACT)
            exact = [i for i in usable if facts.name_of(self.headings[i]) == name]
            near = [i for i in usable if nearly_a_fact(self.headings[i], facts) == name]
            if "customer" in senses(name) and ("customer" in self.chosen or not (exact or near)):
                customer = at["customer"]
                exact = [customer] if customer is not None and self._is_names(customer) else []
                near = []
            twins = [i for i in near if exact and self.headings[i].endswith(" (2)")]
            at[role] = (exact or near)[0] if len(exact + twins or near) == 1 else None

    def doubt_the_reply(self, unsure: bool) -> None:
        """Beside unexplained prose, a vague heading or a column of labels may be the wrong one."""
        found, reply = self.found, self.found.at.get("reply")
        if reply is None:
            others = sorted(range(len(self.headings)), key=lambda i: not self._is_prose(i))
            found.choices = found.choices or others
        elif "reply" not in self.chosen:
            rivals = [i for i in self._free(where=self._is_prose) if "aside" not in self.senses[i]]
            is_vague = "text" in self.senses[reply] and found.at["speaker"] is None
            if (message := found.at["message"]) is not None and "text" in self.senses[message]:
                rivals += [message] if self._is_prose(message) else []
            is_labels = "text" not in self.senses[reply] and self._is_labels(reply)
            is_a_review = key_of(self.headings[reply]) == "comment" and bool(self._free("rating"))
            if (is_vague and (unsure or is_a_review)) or (rivals and (is_vague or is_labels)):
                found.at["reply"], found.choices = None, sorted([reply, *rivals])
            elif is_vague and len(self.headings) > 1 and not self._names_its_writer():
                found.is_vague = True

    def _names_its_writer(self) -> bool:
        agent = self.found.at["agent"]
        return agent is not None and "owner" not in self.senses[agent]

    def _settle(self, role: str, candidates: list[int]) -> list[int]:
        index = self.found.at.setdefault(role, candidates[0] if candidates else None)
        return [] if index is None else [index]

    def _free(self, *wanted: str, where: Callable[[int], bool] | None = None) -> list[int]:
        """Columns with no role yet, in the order of the senses that are wanted."""
        taken = {index for role, index in self.found.at.items() if not role.startswith(FACT)}
        free = [index for index in range(len(self.headings)) if index not in taken]
        fitting = [i for sense in wanted for i in free if sense in self.senses[i]]
        return [i for i in dict.fromkeys(fitting if wanted else free) if not where or where(i)]

    def _people(self, *wanted: str) -> list[int]:
        """A name serves better than an address, and an address better than an id."""

        def worth(index: int) -> tuple[bool, bool, bool]:
            key = key_of(self.headings[index])
            return not self.values[index], key.endswith("id"), key.endswith(("email", "address"))

        return [
            index
            for sense in wanted
            for index in sorted(self._free(sense), key=worth)
            if not self._is_prose(index) and not (self.values[index] and self._is_flags(index))
        ]

    def _may_take_turns(self, facts: FactBook) -> list[int]:
        """A column of labels that change within a ticket may be the speaker, and is asked about."""
        if (ticket := self.found.at.get("conversation")) is None:
            return [i for i in self._free("person", where=self._repeats) if self._varies(i)]

        def changes(index: int) -> bool:
            pairs = {(cell(row, ticket), cell(row, index)) for row in self.sample}
            pairs = {(name, value) for name, value in pairs if name and value}
            return len(pairs) > len({name for name, _ in pairs})

        return [
            index
            for index in self._free(where=changes)
            if self.senses[index] <= {"person", "type", "aside", "kind"}
            and not _OF_THE_TICKET.search(key_of(self.headings[index]))
            and not nearly_a_fact(self.headings[index], facts)
            and not (self._is_prose(index) or self._hides(index))
            and ("type" in self.senses[index] or self._has_words(index))
            and ("person" in self.senses[index] or len(set(self.values[index])) <= _MOST_SIDES)
        ]

    def _names_people(self, index: int) -> bool:
        by_role = not self.senses[index].isdisjoint(("role", "incoming", "outgoing"))
        return not by_role and not self._mostly(index, role_of)

    def _mostly(self, index: int, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(value)) for value in self.values[index]) > len(self.values[index])

    def _is_prose(self, index: int) -> bool:
        return self._mostly(index, is_prose)

    def _has_words(self, index: int) -> bool:
        """Not so the time of the first response, or the number of replies."""
        return not self._mostly(index, is_no_text)

    def _is_labels(self, index: int) -> bool:
        return not any(is_prose(v) or v.endswith((".", "!", "?")) for v in self.values[index])

    def _is_names(self, index: int) -> bool:
        return not self._mostly(index, lambda v: "@" in v or any(map(str.isdigit, v)))

    def _is_an_id(self, index: int) -> bool:
        is_a_case = key_of(self.headings[index]) == "case"  # It may as well be a kind of case.
        return not self._is_prose(index) and not (is_a_case and self._is_names(index))

    def _repeats(self, index: int) -> bool:
        return len(set(self.values[index])) < len(self.values[index])

    def _varies(self, index: int) -> bool:
        return len(set(self.values[index])) > 1

    def _has_dates(self, index: int) -> bool:
        is_a_span = key_of(self.headings[index]).endswith(("responsetime", "replytime"))
        return self._mostly(
            index, lambda v: read_moment(v, True) and not (is_a_span and v.isdigit())
        )

    def _is_truth(self, index: int) -> bool:
        return not self._mostly(index, lambda value: truth(value) is None)

    def _is_flags(self, index: int) -> bool:
        return all(truth(value) is not None and not value.isdigit() for value in self.values[index])

    def _is_a_flag(self, index: int) -> bool:
        """Not so a column of notes, which stand beside their replies."""
        is_notes = key_of(self.headings[index]).endswith(("note", "comment", "message"))
        return self._is_truth(index) or not (
            is_notes or self._is_prose(index) or self._has_dates(index)
        )

    def _hides(self, index: int) -> bool:
        return any(map(hidden_as, self.values[index]))

    def _tells_notes(self, index: int) -> bool:
        """Whatever its heading, it has only such words as "Internal", "Draft", "Public" and "Sent"."""
        return self._hides(index) and all(
            role_of(value) or is_shown(value) or key_of(value) in ("comment", "comments")
            for value in self.values[index]
        )

    def _has_the_customers_side(self, index: int) -> bool:
        """Such as "shopper" and "store". The other labels are then asked about."""
        labels = set(map(key_of, self.values[index]))
        return 1 < len(labels) <= _MOST_SIDES and not labels.isdisjoint(_PLAINLY_CUSTOMERS)

    def _has_both_sides(self, index: int) -> bool:
        roles = set(map(role_of, self.values[index]))
        is_typed = not self.senses[index].isdisjoint(("type", "role", "author"))
        has_ours = not roles.isdisjoint((AGENT, BOT)) or (
            "type" in self.senses[index] and None in roles
        )
        return CUSTOMER in roles and has_ours and (is_typed or self._mostly(index, role_of))
