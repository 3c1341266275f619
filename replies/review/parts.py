"""Small pieces that the page and the report word alike."""

from collections import Counter
from collections.abc import Callable, Iterable

from policylab.replies.grading import Graded
from policylab.replies.records import Account
from policylab.replies.review.periods import day_name
from policylab.reports.markup import Html, el, table
from policylab.reports.reply import fact_text, spoken
from policylab.scorer.policy import Policy

MOST_ACCOUNTS = 12


def whereabouts(graded: Graded, masked: Callable[[str], str] = str) -> list[str]:
    """What a person needs to find the reply in the help desk."""
    date = graded.date and f"{day_name(graded.date)} {graded.date[11:16]}".strip()
    conversation = graded.conversation and masked(f"conversation {graded.conversation}")
    return list(filter(None, (date, conversation, masked(graded.source))))


def rule_for(policy: Policy, graded: Graded, check: str) -> str:
    """For a wrong decision, the rule of this kind of case and the facts that it went by."""
    kind = next((kind for kind in policy.kinds if kind.name == graded.case.kind), None)
    if check not in policy.decision_checks or not kind:
        return ""
    deciding = (fact for fact in graded.case.facts.items() if fact[0] in policy.facts.deciding)
    facts = "; ".join(f"{spoken(name)}: {fact_text(value)}" for name, value in deciding)
    return f"{kind.rule} ({facts})" if facts else kind.rule


def accounts_table(accounts: Iterable[Account], masked: Callable[[str], str] = str) -> Html:
    """Every row of every file. A folder of many files is totalled."""
    every = list(accounts)
    if len(every) > MOST_ACCOUNTS:
        left_out = sum((each.left_out for each in every), Counter[str]())
        graded = sum(each.graded for each in every)
        every = [Account(f"{len(every):,} files", graded=graded, left_out=left_out)]
    rows = (
        [
            masked(each.file),
            f"{each.rows:,}",
            f"{each.graded:,}",
            [el("div", f"{n:,}: {why}") for why, n in each.left_out.most_common() if n] or "none",
        ]
        for each in every
    )
    return table(["File", "Rows or turns", "Graded", "Left out"], rows, class_="accounts")
