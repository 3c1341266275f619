"""Graded replies as JUnit XML, which CI systems show as tests. Each reply is one."""

import re
from collections import defaultdict
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from policylab.reports.minimum import Minimum
from policylab.scorer.policy import Policy
from policylab.scorer.score import Score
from policylab.scorer.scorecard import Scorecard

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}
LONGEST_QUOTE = 300


class JUnit:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._says = {check.id: check.says for check in policy.checks}
        self._suites: dict[str, list[Element]] = defaultdict(list)

    def add(self, suite: str, name: str, score: Score, detail: str = "") -> None:
        """A reply that could not be fully checked is an error: it did not pass, nor did it fail."""
        test, unchecked = self._test(suite, name), f"Not checked: {', '.join(score.unchecked)}"
        if score.compliant is False:
            checks = [failure.check for failure in score.failed]
            if score.length_factor < 1:
                checks.append("length")
            why = "\n".join([*self._reasons(score), "", detail]).strip()
            SubElement(test, "failure", message=", ".join(checks), type=checks[0]).text = why
        elif score.compliant is None:
            why = unchecked if score.unchecked else "No check ran on it."
            SubElement(test, "error", message=why, type="not checked").text = why
        if score.unchecked:
            SubElement(test, "system-out").text = unchecked

    def add_conversation(self, name: str, card: Scorecard, details: Iterable[str]) -> None:
        test, why = self._test("conversations", name), "\n".join(details) or "No check ran on it."
        if card.compliant is False:
            checks = [failure.check for failure in card.failed]
            SubElement(test, "failure", message=", ".join(checks), type=checks[0]).text = why
        elif card.compliant is None:
            SubElement(test, "error", message=why, type="not checked").text = why

    def add_problem(self, problem: str) -> None:
        """Input that could not be read, so that the build does not look clean."""
        name = f"problem {len(self._suites['input']) + 1}"
        SubElement(self._test("input", name), "error", message=problem).text = problem

    def text(self, minimum: Minimum | None = None) -> str:
        suites = dict(self._suites)
        if minimum:
            note = minimum.note()
            test = Element("testcase", classname="minimum", name="--min-compliant")
            if not minimum.is_met:
                SubElement(test, "failure", message=note, type="minimum")
            SubElement(test, "system-out").text = note
            suites["minimum"] = [test]
        every = [test for tests in suites.values() for test in tests]
        root = Element("testsuites", _counts(every), name=self._policy.name)
        for name, tests in suites.items():
            SubElement(root, "testsuite", _counts(tests), name=name).extend(tests)
        indent(root)
        xml = _NOT_XML.sub("\ufffd", tostring(root, "unicode"))
        # As ASCII, it means the same whatever a shell takes its encoding for.
        return f'<?xml version="1.0"?>\n{xml.encode("ascii", "xmlcharrefreplace").decode()}\n'

    def _test(self, suite: str, name: str) -> Element:
        self._suites[suite].append(test := Element("testcase", classname=suite, name=name))
        return test

    def _reasons(self, score: Score) -> Iterable[str]:
        for failure in score.failed:
            words = [f'"{score.text[a:b][:LONGEST_QUOTE]}"' for a, b in failure.spans[:3]]
            yield " ".join([f"{failure.check}:", self._says.get(failure.check, ""), *words]).strip(
                " :"
            )
        if score.length_factor < 1 and (band := self._policy.band):
            yield f"length: {score.words:,} words, outside {band[0]} to {band[1]}."


def _counts(tests: list[Element]) -> dict[str, str]:
    found = {key: sum(t.find(tag) is not None for t in tests) for key, tag in _COUNTED.items()}
    return {key: str(count) for key, count in {"tests": len(tests), **found}.items()}
