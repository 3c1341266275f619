"""Next month's file has new customers, and may have a new agent. How they take turns tells which."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise

from policylab.replies.messages import Message, Role, Thread


def answer_like_agents(
    threads: Iterable[Thread], role: Callable[[Message], Role | None], is_mail: bool
) -> set[str]:
    """The names, in small letters, of those outside the team who do not write as a customer does.

    A customer is the first outsider in a ticket, and the team answers. If nobody is ever answered,
    the file may be one of replies alone. In mail, a thread is too short to show who is answered.
    """
    doubtful, answered, unanswered = set[str](), set[str](), Counter[str]()
    follows: dict[str, set[str]] = defaultdict(set)
    for thread in threads:
        spoken = (m for m in thread.messages if role(m) in (Role.AGENT, Role.CUSTOMER, None))
        names = ["" if role(m) == Role.AGENT else m.sender.label.casefold() for m in spoken]
        outsiders = list(filter(None, dict.fromkeys(names)))
        if thread.loose:  # With no tickets, one customer may well follow another.
            unanswered.update(outsiders * 2)
            for before, name in pairwise(names):
                if not name:
                    answered.add(before)
                elif before and before != name:
                    follows[name].add(before)
        else:
            doubtful.update(outsiders[1:])
            (answered if "" in names else unanswered).update(outsiders)
    if is_mail:
        return doubtful
    least = 2 if answered else 1
    doubtful.update(
        n for n, tickets in unanswered.items() if tickets >= least and n not in answered
    )
    return doubtful | {name for name, others in follows.items() if len(others) > 1}
