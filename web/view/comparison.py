"""A candidate beside its rivals, as both lessons show it."""

from collections.abc import Callable, Iterable, Sequence

from policylab.experiment.comparison import Arm, compare
from policylab.experiment.goals import Metric
from policylab.reports.markup import Content, Html, join
from policylab.web.view.gate import losses_list, metrics_table


def comparison_report(
    arms: Sequence[Arm], metrics: Iterable[Metric], loss: Callable[[Arm, int], Content]
) -> Html:
    """The first arm is the candidate. `loss` draws a case, by its index, that a rival won."""
    candidate, *rivals = arms
    rows = [
        [metric.name, *(metric.spell(arm.metrics[metric.name]) for arm in arms)]
        for metric in metrics
        if metric.name in candidate.metrics
    ]
    lists = []
    for rival in rivals:
        paired = compare(candidate, rival)
        lost = [loss(rival, index) for index in paired.losses]
        lists.append(losses_list(rival.name, paired.wins, paired.ties, len(lost), lost))
    return join(metrics_table([arm.name for arm in arms], rows), lists)
