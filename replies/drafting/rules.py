"""From an outline to rules. Each sentence is read in the light of what stands above and beside it.

Every sentence ends up in some rule's source, and every heading in some rule's section.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

from policylab.replies.drafting.matching import Matcher
from policylab.replies.drafting.outline import ITEM, PARAGRAPH, Line, Node, is_a_label, is_an_order
from policylab.replies.drafting.reading import Reading, is_a_reason, read
from policylab.replies.drafting.sentences import Plain, plain, sentences_of
from policylab.replies.drafting.tables import Found
from policylab.replies.drafting.wording import has, is_all, pattern, starts_with

LONGEST_FRAGMENT = 6  # In words. Items this short, under a lead-in, are one rule with it.
LONGEST_ITEM = 3  # In sentences that ask for something. A longer item is a numbered paragraph.
LONGEST_TAG = 3  # In words.


@dataclass(frozen=True)
class Drafted:
    """One rule of the rulebook. `rest` is the part of it that is left to a person."""

    source: str
    section: tuple[str, ...]
    number: str
    found: Sequence[Found]
    rest: str
    is_background: bool = False

    def for_a_person(self) -> "Drafted":
        return replace(self, found=(), rest=self.source)

    def keeping(self, found: Iterable[Found]) -> "Drafted":
        """What is not kept is left to a person."""
        if not (kept := list(found)):
            return self.for_a_person()
        lost = [each.clause for each in self.found if each not in kept]
        return replace(self, found=kept, rest="; ".join(filter(None, [self.rest, *lost])))

    def joined(self, other: "Drafted") -> "Drafted":
        source, found = f"{self.source} {other.source}", [*self.found, *other.found]
        rests = [each.rest for each in (self, other) if not each.is_background]
        both = Drafted(source, self.section, self.number, found, " ".join(rests).strip(), not rests)
        return both.keeping(found)


class _Setting(NamedTuple):
    """`above` is all that may narrow a rule: headings, lead-ins and earlier sentences."""

    matcher: Matcher
    section: tuple[str, ...] = ()
    above: tuple[str, ...] = ()
    lead: str = ""  # Words that its items finish: "Agents must never:".

    def under(self, text: str, is_heading: bool = True) -> "_Setting":
        section = (*self.section, text.rstrip(":")) if is_heading else self.section
        return self._replace(section=section, above=(*self.above, text))


def title_of(nodes: Sequence[Node]) -> tuple[str, list[Node]]:
    """The rulebook's name, if it has one, and the rest of it."""
    first = nodes[0].line if nodes else None
    if first is None or first.level > 1 or not (nodes[0].children or nodes[1:]):
        return "", list(nodes)
    said = plain(first.text).text
    has_peers = any(node.line.level <= first.level for node in nodes[1:])
    is_a_lead = any(is_all(name, said) for name in ("never_heading", "phrase_list"))
    if has_peers or is_a_lead or is_an_order(said) or said != said.lower():
        return "", list(nodes)
    return first.text, [*nodes[0].children, *nodes[1:]]


def rules_of(nodes: Sequence[Node], matcher: Matcher) -> list[Drafted]:
    rules = list(_walk(nodes, _Setting(matcher)))
    asides = [plain(rule.rest if rule.found else rule.source) for rule in rules if rule.rest]
    return [_less_the_excepted(rule, asides) for rule in rules]


def _walk(nodes: Sequence[Node], setting: _Setting) -> Iterator[Drafted]:
    for node, following in zip(nodes, [*nodes[1:], None], strict=False):
        after = [each.text for each in (*node.children, following) if each]
        rules = list(_node(node, setting))
        is_excepted = any(starts_with("exception", plain(text).text) for text in after)
        if is_excepted and not (node.children and is_a_label(node.text)):
            rules = [rule.for_a_person() for rule in rules]
        yield from rules
        said = plain(node.text).text
        if not node.children and has("applies_to", said):
            setting = setting.under(node.text, is_heading=False)


def _node(node: Node, setting: _Setting) -> Iterator[Drafted]:
    line, children = node.line, node.children
    if not children:
        yield from _passage(line, setting)
        return
    *earlier, last = sentences_of(line.text)
    is_heading = not earlier and not line.cells and is_a_label(last.rstrip(":"))
    said = plain(last).text
    leads = is_heading or last.endswith((":", "…", "...")) or is_all("phrase_list", said)
    if not leads or line.cells:
        yield from _passage(line, setting)
        is_open = line.level == PARAGRAPH and not _sets_a_scene(line.text)
        yield from _walk(children, setting if is_open else setting.under(line.text))
        return
    if earlier:
        yield from _passage(line._replace(text=" ".join(earlier)), setting)
        setting = setting.under(" ".join(earlier), is_heading=False)
    lead = last.rstrip(":…. ")
    if is_all("phrase_list", said):
        yield from _phrase_list(lead, node, setting)
    elif is_all("never_heading", said) or is_all("always_heading", said):
        yield from _walk(children, setting._replace(section=(*setting.section, lead), lead=lead))
    elif not is_heading and all(map(_is_a_fragment, children)):
        items = ", ".join(child.text.rstrip(",;.") for child in children)
        yield from _passage(line._replace(text=f"{lead}: {items}"), setting)
    else:
        if _is_a_rule_too(lead):
            yield from _passage(line._replace(text=lead), setting)
        yield from _walk(children, setting.under(lead))


def _is_a_rule_too(lead: str) -> bool:
    """An order is, over its reasons. "Escalate when:" only leads in."""
    said = plain(lead).text
    if has("announces", said) or is_all("only_a_heading", said) or not is_an_order(said):
        return False
    return not is_all("unfinished", said) or bool(read(lead).found)


def _sets_a_scene(paragraph: str) -> bool:
    """Whether the list below it may be for some replies only."""
    said = [plain(sentence).text for sentence in sentences_of(paragraph)]
    return any(
        starts_with("supposing", each) or has("applies_to", each) or has("place", each)
        for each in said
    ) or (has("announces", said[-1]) and (said[-1] != said[-1].lower() or has("denial", said[-1])))


def _is_a_fragment(node: Node) -> bool:
    said = plain(node.text).text
    is_short = len(said.split()) <= LONGEST_FRAGMENT and not is_an_order(said)
    return is_short and not node.children and not node.line.cells


def _phrase_list(lead: str, node: Node, setting: _Setting) -> Iterator[Drafted]:
    """Items under "Never say:" are one check. Those that are no phrases are rules of their own."""
    items = [child for child in node.children if _is_a_leaf(child)]
    in_quotes = any(plain(item.text).text.startswith("«") for item in items)
    listed = {id(item): _phrases(item.text, in_quotes) for item in items}
    if taken := [item.text for item in items if listed[id(item)]]:
        phrases = [phrase for each in listed.values() for phrase in each]
        source = f"{lead}: {'; '.join(taken)}"
        yield _drafted(source, node.line, _read_list(phrases), setting)
    others = [child for child in node.children if not listed.get(id(child))]
    yield from _walk(others, setting.under(lead))


def _is_a_leaf(node: Node) -> bool:
    return not node.children and not node.line.cells


def _phrases(item: str, in_quotes: bool) -> list[str]:
    """The phrases that an entry of such a list bans, without its remark. None, if it is hedged."""
    said = plain(item)
    if said.text != said.text.lower() or has("allowed", said.text):
        return []
    if leading := pattern("{quotes}").match(said.text):
        is_narrowed = starts_with("preposition", said.text[leading.end() :].strip(" ,;:"))
        return [] if is_narrowed else said.quoted_in(leading[0])
    bare = re.split(r", | / |; ", re.split(r" [-–—→(]|: ", item)[0])
    is_described = has("describes", said.text) or starts_with("never", said.text)
    is_long = any(len(phrase.split()) > LONGEST_FRAGMENT for phrase in bare)
    return [] if in_quotes or said.quotes or is_described or is_long else bare


def _read_list(phrases: Sequence[str]) -> Reading:
    """A list of any length is read as one sentence would be."""
    each = [read(f"Never say “{phrase}”") for phrase in phrases]
    if not each or not all(reading.found for reading in each):
        return Reading()
    found = each[0].found[0]
    whole = list(dict.fromkeys(p for reading in each for p in reading.found[0].values["phrases"]))
    return Reading([found._replace(values={**found.values, "phrases": whole})])


def _passage(line: Line, setting: _Setting) -> list[Drafted]:
    """A paragraph has a rule in each sentence. A short item or row is one rule, as it is counted."""
    for name, cell in line.cells:
        if not is_all("aside_column", plain(name).text) and not is_all("every_case", cell):
            is_a_topic = is_all("topic_column", plain(name).text)
            setting = setting.under(cell if is_a_topic else f"Only: {cell}", is_heading=False)
    rules: list[Drafted] = []
    for rule, said in _sentences(line, setting):
        if rules and not rule.found and starts_with("exception", said):
            rules[-1] = rules[-1].joined(rule).for_a_person()
        elif rules and not rule.found and is_a_reason(said):
            rules[-1] = rules[-1].joined(replace(rule, rest=""))
        elif rules and not rule.found and starts_with("goes_on", said):
            rules[-1] = rules[-1].joined(rule)
        elif len(rules) == 1 and not rules[0].found and _only_leads_up(rules[0].source):
            rules[0] = replace(rules[0], rest="").joined(rule)
        else:
            rules.append(rule)
    said_plainly = (plain(rule.source).text for rule in rules[1:])
    is_one = sum(starts_with("never", each) or starts_with("on", each) for each in said_plainly) < 2
    if line.level >= ITEM and 1 < len(rules) <= LONGEST_ITEM and is_one:
        rules = [reduce(Drafted.joined, rules)]
    is_listed = line.level >= ITEM or line.number or line.cells or setting.lead
    if is_listed or not all(map(is_a_label, setting.section)):
        rules = [replace(rule, is_background=False) for rule in rules]
    cells = "; ".join(f"{name}: {cell}" if name else cell for name, cell in line.cells)
    return [replace(rule, source=f"{rule.source} ({cells})") if cells else rule for rule in rules]


def _sentences(line: Line, setting: _Setting) -> Iterator[tuple[Drafted, str]]:
    """Each is read as it would be on a line of its own, unless an earlier one names an occasion.

    An occasion that opens the passage holds for the bare orders straight after it: "When a lawyer
    writes, escalate. Keep it under 50 words."
    """
    has_an_occasion, in_force = False, ""
    for index, sentence in enumerate(sentences_of(line.text)):
        said = plain(sentence).text
        stands_alone = starts_with("never", said) or starts_with("always", said)
        source = f"{setting.lead}: {sentence}" if setting.lead and not stands_alone else sentence
        rule = _drafted(source, line, *_read_in(sentence, setting))
        if not rule.found and setting.matcher.is_background(sentence):
            rule = replace(rule, is_background=True)
        if has("in_general", said) or starts_with("occasion", said):
            in_force = ""
        if has_an_occasion:
            rule = rule.keeping(each for each in rule.found if not each.form.for_an_occasion)
        if in_force and not rule.is_background:
            rule = rule.keeping(each for each in rule.found if each.form.anywhere)
            rule = rule if rule.found else replace(rule, section=(*rule.section, in_force))
        yield rule, said
        is_general = any(not each.is_triggered for each in rule.found)
        if not is_general and starts_with("occasion", said):
            has_an_occasion, in_force = True, "" if index else sentence.rstrip(".")
        if has("applies_to", said) or (not index and not rule.found and _is_a_tag(sentence)):
            setting = setting.under(sentence.rstrip("."), is_heading=False)
        setting = setting._replace(lead="")


def _is_a_tag(sentence: str) -> bool:
    """Whether it is a heading that was run into its paragraph: "Live chat."."""
    return len(sentence.split()) <= LONGEST_TAG and is_a_label(sentence.rstrip("."))


def _only_leads_up(sentence: str) -> bool:
    return _is_a_tag(sentence) or is_a_reason(plain(sentence).text)


def _read_in(sentence: str, setting: _Setting) -> tuple[Reading, _Setting]:
    """With its lead-in or the occasion that it stands under, and without a label such as "Tone:"."""
    label, colon, rest = sentence.partition(": ")
    said = plain(label).text
    if colon and is_all("phrase_list", said) and (phrases := _phrases(rest, in_quotes=False)):
        return _read_list(phrases), setting
    if colon and is_a_label(label) and not is_all("never_heading", said):
        sentence, setting = rest, setting.under(label, is_heading=False)
    is_under_a_ban = is_all("never_heading", plain(setting.lead).text)
    if is_under_a_ban and not starts_with("never", plain(sentence).text):
        sentence = f"Never {sentence}"
    if setting.above and starts_with("on", plain(occasion := setting.above[-1]).text):
        whole = setting.matcher.read(f"{occasion.rstrip(':')}, {sentence}")
        if whole.found and all(each.is_triggered for each in whole.found):
            return whole, setting._replace(above=setting.above[:-1])
    return setting.matcher.read(sentence), setting


def _drafted(source: str, line: Line, reading: Reading, setting: _Setting) -> Drafted:
    above = [plain(text).text for text in setting.above]
    found = [each for each in reading.found if all(_holds_under(each, a, source) for a in above)]
    return Drafted(source, setting.section, line.number, *reading).keeping(found)


def _holds_under(found: Found, above: str, source: str) -> bool:
    """Whether a rule under these words is still a rule for every reply."""
    if is_all("general_heading", above) or pattern(found.form.under).fullmatch(above):
        return True
    if found.form.anywhere:
        above = pattern(r"\b{stage}\b").sub("", above)
    if has("scoping", above) or (has("denial", above) and not has("denial", plain(source).text)):
        return False
    return found.form.anywhere or starts_with("as_always", source)


def _less_the_excepted(rule: Drafted, asides: Sequence[Plain]) -> Drafted:
    """An exception may stand anywhere: "Emoji are fine in chat", "Rule 4 does not apply to VIPs"."""
    if not rule.found:
        return rule
    named = rf"\b(?:rule|section)s? [\d.,and ]{{0,20}}(?<![\d.]){re.escape(rule.number.lower())}\b"
    if rule.number and any(re.search(named, text) and has("allowed", text) for text, _ in asides):
        return rule.for_a_person()
    return rule.keeping(f for f in rule.found if not any(_undoes(f, aside) for aside in asides))


def _undoes(found: Found, aside: Plain) -> bool:
    own = {phrase.lower() for phrase in found.values.get("phrases", ())}
    quotes_it = any(quote.lower().strip(".,!") in own for quote in aside.quotes)
    is_excused = quotes_it and has("allowed", aside.text)
    return is_excused or bool(pattern(found.form.undone_by).search(aside.text))
