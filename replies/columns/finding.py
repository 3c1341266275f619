"""Which column has which role: as the user says, or else by its heading and what stands under it."""

from collections.abc import Callable, Sequence

from policylab.replies.columns.column import MOST_SIDES, NO_COLUMN, Column, Row
from policylab.replies.columns.headings import nearly_a_fact, role_of, senses
from policylab.replies.mapping import FACT, ROLES, with_role
from policylab.replies.records import AmbiguousError, Reading
from policylab.replies.texts import hint
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.facts import FactBook, key_of
from policylab.scorer.language.lazy import lazy

_OF_THE_TICKET = lazy("status|state|priority|subject|title|tags|channel|id$")
_FORM_OF_TEXT = lazy("html|plaintext|plain|(?<=body)text|text(?=body)")


def split_pick(pick: str, facts: FactBook) -> tuple[str, str | None]:
    """A pick is "ROLE=HEADING", "ROLE=" for no column, or the heading of the replies."""
    role, is_pair, heading = (part.strip() for part in pick.partition("="))
    role = {"ticket": "conversation"}.get(role.lower(), role.lower())
    if is_pair and role in ROLES:
        return role, heading or None
    if is_pair and (name := facts.name_of(role.removeprefix(FACT))):
        return FACT + name, heading or None
    return "reply", pick


def heading_among(wanted: str, headings: Sequence[str]) -> str | None:
    alike = (heading for heading in headings if key_of(heading) == key_of(wanted))
    return wanted if wanted in headings else next(alike, None)


def chosen_columns(headings: Sequence[str], reading: Reading) -> dict[str, str | None]:
    """The mapping's columns for these headings, and over them the picks that name one."""
    kept = reading.mapping.columns_for(headings).items()
    chosen = {role: name and (heading_among(name, headings) or name) for role, name in kept}
    for role, wanted in (split_pick(pick, reading.facts) for pick in reversed(reading.columns)):
        if (heading := wanted and heading_among(wanted, headings)) or wanted is None:
            chosen = with_role(chosen, role, heading)
    return chosen


def unknown_column(headings: Sequence[str], reading: Reading) -> InputError | None:
    """Each pick has to name a column of some table, if there are tables."""
    for pick in reading.columns if headings else ():
        _, wanted = split_pick(pick, reading.facts)
        if wanted and not heading_among(wanted, headings):
            if "=" in wanted and wanted == pick:
                role, known = pick.partition("=")[0], [*ROLES, *reading.facts.types]
                return InputError(f'"{role}" is no role, and no fact. {suggest(role, known)}')
            return InputError(f'there is no column "{wanted}". {suggest(wanted, headings[:40])}')
    return None


def roles_of(facts: FactBook) -> dict[str, str]:
    """Each role that a column can have under a policy, in words."""
    names = [*facts.types, *(["eligible"] if facts.deciding else [])]
    return ROLES | {FACT + name: name.replace("_", " ").capitalize() for name in names}


def recognised(row: Row, reading: Reading) -> int:
    """How much a row looks like a header: a reply's heading counts most."""
    headings = [each.strip() for each in row if isinstance(each, str) and 0 < len(each) < 80]
    is_chosen = chosen_columns(headings, reading).get("reply") in headings
    has_reply = is_chosen or any(senses(heading) & {"reply", "text"} for heading in headings)
    known = [h for h in headings if senses(h) - {"reply", "text"} or reading.facts.name_of(h)]
    return 100 * has_reply + min(len(known), 99)


class Columns:
    """`at` has every role. `choices` are the columns to ask about, if the reply's is not certain.

    Several columns can hide a row (`flags`), give its writer another name (`aliases`) or name the
    customer (`names`). The first of each is the one in `at`. `labels` are the flags that were known
    by their words alone. With `is_vague`, nothing shows that the texts are the team's.
    """

    def __init__(
        self, every: Sequence[Column], facts: FactBook, chosen: dict[str, Column], unsure: bool
    ) -> None:
        """In an `unsure` table, a heading such as "body" does not show that its rows are replies."""
        self._every, self._facts, self._chosen, self.at = every, facts, chosen, dict(chosen)
        self.choices, self.aliases, self.is_vague = list[Column](), list[Column](), False
        self._find_reply()
        if tickets := self._free("ticket") + self._free("maybe ticket", where=Column.is_an_id):
            self._settle("conversation", tickets)
        self._find_speaker()
        self._find_agent()
        self._find_the_rest()
        self._find_flags()
        self._settle("kind", self._free("kind"))
        self._find_facts()
        self._doubt_the_reply(unsure)
        self.at = {role: self.at.get(role, NO_COLUMN) for role in roles_of(facts)}

    def question(self, file: str) -> AmbiguousError | None:
        if self.is_vague and not self.at["reply"]:
            text = self.choices[0].heading
            ways = {text: "if all of it is the team's", "speaker=HEADING": "if a column tells"}
            prompt = f'Who wrote each row? Say which column tells, or that "{text}" is the reply.'
            return AmbiguousError(file, "column", ways, ("who wrote each row", prompt))
        if not self.at["reply"]:
            examples = {each.heading: hint(next(iter(each.values), "")) for each in self.choices}
            return AmbiguousError(file, "column", examples)
        for name in (each.heading for each in self._coded):
            ways = {f"visibility={name}": "1 is public", f"private={name}": "1 is private"}
            prompt = f'Does 1 under "{name}" mean public or private? Give that column its role.'
            return AmbiguousError(file, "column", ways, (f'what 1 means under "{name}"', prompt))
        return None

    def _find_reply(self) -> None:
        if "reply" in self._chosen:
            return
        named = self._free("reply", where=Column.has_words)
        named += self._free("agent", where=Column.is_prose)
        # "Within SLA" under "Response" is no rival to a column of sentences.
        named = [each for each in named if not each.is_labels()] or named
        candidates = named or self._free("text", where=Column.has_words)
        # One text may be there both plain and as HTML. Columns of the very same name stay rivals.
        forms = {_FORM_OF_TEXT.sub("", each.key) for each in candidates}
        keys = {key_of(each.heading.removesuffix(" (2)")) for each in candidates}
        if len(forms) == 1 and len(keys) == len(candidates):
            candidates = [min(candidates, key=lambda each: (not each.values, "html" in each.key))]
        self.choices = candidates
        self._settle("reply", candidates if len(candidates) == 1 else [])

    def _find_speaker(self) -> None:
        """A row is a reply with its agent, or else a turn with its speaker."""
        means, has_message = self.at["reply"].senses, self._has_message()
        by_role = self._free("role", "author", where=Column.has_both_sides)
        by_role += self._free("incoming", "outgoing", where=Column.is_truth)
        if "reply" in means or (self.at["reply"] and has_message and "text" not in means):
            self._settle("speaker", [] if has_message else by_role)
            return
        people = self._people("author") or ([] if self._people("agent") else self._people("person"))
        known = by_role + self._free(where=Column.has_both_sides) + self._free("role")
        known += (each for each in people if each.key not in ("name", "fullname"))
        one_sided = self._free(where=Column.has_the_customers_side) if "text" in means else []
        self._settle("speaker", known or self._may_take_turns() or one_sided)

    def _find_agent(self) -> None:
        speaker, authors = self.at["speaker"], self._people("author")
        if not speaker:
            if self._has_message():  # Beside a customer's message, "From" is the customer.
                authors = [each for each in authors if "author" in each.key]
            agents = self._people("agent") + authors + self._people("owner")
        elif speaker.senses & {"role", "incoming", "outgoing"} or speaker.mostly(role_of):
            agents = self._people("author", "agent", "person", "owner")
        else:
            self.aliases, agents = authors, self._people("agent", "owner")
        self._settle("agent", agents)
        alike = self.at["agent"].senses & {"author", "agent", "owner"}
        self.aliases = self.aliases or self._people(*sorted(alike))

    def _find_the_rest(self) -> None:
        speaker = self.at["speaker"]
        self._settle("conversation", self._free("id", where=Column.repeats) if speaker else [])
        dates = self._free("sent", "dated", "updated", where=Column.has_dates)
        unread = self._free("sent", "dated", where=lambda c: not (c.is_truth() or "time" in c.key))
        self._settle("date", dates + unread)
        # A column called "customer" holds either a name or what the customer wrote.
        wrote = self._free("message") + self._free("customer", "person", where=Column.is_prose)
        self._settle("message", [] if speaker else wrote)
        self.names = self._settle("customer", self._people("customer")) + self._people("handle")
        self.names += self._people("customer") if "customer" not in self._chosen else []

    def _find_flags(self) -> None:
        # Under "Visibility", one help desk's 1 is another's 0.
        is_open = not self._chosen.keys() & {"visibility", "private"}
        self._coded = self._free("visibility", where=Column.is_coded) if is_open else []
        flags = self._free("visibility", where=lambda each: not each.is_coded())
        flags += self._free("public", "note", where=Column.is_a_flag)
        flags += self._free("type", where=Column.hides_rows)
        flags += self._free("draft", "bot", where=Column.is_truth)
        self.labels = [each for each in self._free(where=Column.tells_notes) if each not in flags]
        self.flags = self._settle("visibility", flags + self.labels)
        if "visibility" not in self._chosen:  # A draft may first turn up below the sample.
            self.flags = list(dict.fromkeys(flags + self.labels + self._free("type")))
        self.flags += self._settle("private", [])

    def _find_facts(self) -> None:
        at, facts = self.at, self._facts
        usable = [each for each in self._every if each not in (at["reply"], at["message"])]
        for role in roles_of(facts).keys() - ROLES.keys() - at.keys():
            name = role.removeprefix(FACT)
            exact = [each for each in usable if facts.name_of(each.heading) == name]
            near = [each for each in usable if nearly_a_fact(each.heading, facts) == name]
            if "customer" in senses(name) and ("customer" in self._chosen or not (exact or near)):
                exact, near = [at["customer"]] if at["customer"].is_names() else [], []
            twins = [each for each in near if exact and each.heading.endswith(" (2)")]
            self._settle(role, exact or near if len(exact + twins or near) == 1 else [])

    def _doubt_the_reply(self, unsure: bool) -> None:
        """Beside unexplained prose, a vague heading or a column of labels may be the wrong one."""
        reply, message, agent = self.at["reply"], self.at["message"], self.at["agent"]
        if not reply:
            self.choices = self.choices or sorted(self._every, key=lambda c: not c.is_prose())
        elif "reply" not in self._chosen:
            rivals = self._free(where=lambda each: each.is_prose() and "aside" not in each.senses)
            rivals += [message] if "text" in message.senses and message.is_prose() else []
            is_vague = "text" in reply.senses and not self.at["speaker"]
            is_labels = "text" not in reply.senses and reply.is_labels()
            is_a_review = reply.key == "comment" and self._free("rating")
            if (is_vague and (unsure or is_a_review)) or (rivals and (is_vague or is_labels)):
                self.at["reply"] = NO_COLUMN
                self.choices = [each for each in self._every if each in (reply, *rivals)]
            elif is_vague and len(self._every) > 1:
                self.is_vague = not agent or "owner" in agent.senses
                if self.is_vague and self._may_have_customers_rows():
                    self.at["reply"] = NO_COLUMN

    def _may_have_customers_rows(self) -> bool:
        """So may a list of tickets, or of all their messages. Not so replies beside their facts."""
        people = {"owner", "person", "handle"}
        if "transcript" in self.at["reply"].key:
            return False
        has_people = any(each.senses & people or each.key == "email" for each in self._every)
        return has_people or self.at["conversation"].repeats()

    def _settle(self, role: str, candidates: list[Column]) -> list[Column]:
        column = self.at.setdefault(role, candidates[0] if candidates else NO_COLUMN)
        return [column] if column else []

    def _free(self, *wanted: str, where: Callable[[Column], bool] = bool) -> list[Column]:
        """Columns with no role yet, in the order of the senses that are wanted."""
        taken = {column for role, column in self.at.items() if not role.startswith(FACT)}
        fitting = (each for sense in wanted for each in self._every if sense in each.senses)
        candidates = dict.fromkeys(fitting if wanted else self._every)
        return [each for each in candidates if each not in taken and where(each)]

    def _has_message(self) -> bool:
        return bool(self._free("message", where=Column.is_prose))

    def _people(self, *wanted: str) -> list[Column]:
        """A name serves better than an address, and an address better than an id."""

        def worth(each: Column) -> tuple[bool, bool, bool]:
            return not each.values, each.key.endswith("id"), each.key.endswith(("email", "address"))

        found = (self._free(sense, where=Column.may_name_people) for sense in wanted)
        return [each for columns in found for each in sorted(columns, key=worth)]

    def _may_take_turns(self) -> list[Column]:
        """A column of labels that change within a ticket may be the speaker, and is asked about."""
        if not (ticket := self.at.get("conversation")):
            return self._free("person", where=lambda c: c.repeats() and len(c.values) > 1)
        return [
            each
            for each in self._free()
            if each.senses <= {"person", "type", "aside", "kind"}
            and each.changes_within(ticket)
            and not (_OF_THE_TICKET.search(each.key) or nearly_a_fact(each.heading, self._facts))
            and not (each.is_prose() or each.hides_rows())
            and ("type" in each.senses or each.has_words())
            and ("person" in each.senses or len(each.values) <= MOST_SIDES)
        ]
