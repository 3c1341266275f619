from random import Random

from policylab.engine.figures import Figures
from policylab.scorer.cases import draw_cases
from policylab.scorer.file.loading import DEFAULT_POLICY, parse_policy, read_policy_text

YES, NO, DODGE = "I have refunded you.", "We can't offer a refund.", "Someone will review this."


def test_right_decisions_are_of_all_replies_whatever_the_checks_when():
    text = read_policy_text(DEFAULT_POLICY)
    for when in ("", 'when = "approve or decline"', 'when = "approve"'):
        policy = parse_policy(text.replace('kind = "decision"', f'kind = "decision"\n{when}'))
        owed, not_owed = (policy.facts.read_case({"days_late": days}) for days in (12, 2))
        replies = [(owed, YES), (not_owed, NO), (owed, NO), (owed, DODGE), (owed, f"{YES} {NO}")]
        figures = Figures(policy, [(case, policy.score(reply, case)) for case, reply in replies])
        assert (figures.value("decisions"), figures.value("undecided")) == (2 / 5, 1 / 5)


def test_cases_that_call_for_no_decision_do_not_count_among_the_decisions():
    policy = parse_policy(read_policy_text(DEFAULT_POLICY) + '[[case]]\nkind = "question"')
    owed, question = policy.facts.read_case({"days_late": 12}), policy.kinds[-1].draw(Random(0))
    replies = [(owed, YES), (owed, NO), (question, DODGE)]
    figures = Figures(policy, [(case, policy.score(reply, case)) for case, reply in replies])
    assert (figures.value("decisions"), figures.value("undecided")) == (1 / 2, 0)


def test_eight_templates_are_eight_replies_however_they_are_filled_in_or_grouped(larkfield):
    closings = ["Bye", "Thanks", "Cheers", "Regards", "Best", "Yours", "Warmly", "Take care"]
    for count, repeats in ((256, 1), (40, 4)):  # At the gate, and in training's groups.
        drawn = draw_cases(larkfield.kinds, count, Random(0))
        figures = Figures(larkfield)
        for index, case in enumerate(case for case in drawn for _ in range(repeats)):
            text = "Hi {customer}, your {item}'s ${amount} is on its way. ".format_map(case.facts)
            figures.add(case, larkfield.score(text + closings[index % 8], case))
        assert figures.variety == 8 / 160
