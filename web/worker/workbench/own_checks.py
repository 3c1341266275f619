"""The page's two parts for making checks of one's own, drawn from their state."""

from collections.abc import Mapping

from policylab.replies.drafting.proposals import prompt_for
from policylab.reports.markup import counted
from policylab.web.view.workbench import assistant as view
from policylab.web.view.workbench.teaching import batch_view, meaning_chooser
from policylab.web.worker.core.screen import HTML, PATCH, TEXT, Screen
from policylab.web.worker.workbench.assistant import Assistant
from policylab.web.worker.workbench.endpoint import host_of
from policylab.web.worker.workbench.teaching import Teaching


def draw_assistant(assistant: Assistant, screen: Screen, notes: Mapping[str, str]) -> None:
    put, exchange = screen.put, assistant.exchange
    wanted, picked, outcomes = assistant.wanted, assistant.picked, exchange.outcomes
    put("assistant", "hidden", not (wanted or outcomes))
    put("assistant", "open", None, lambda: bool(exchange.answer or exchange.picked))
    put("assistant-title", TEXT, view.title(wanted))
    put("assistant-asking", "hidden", not wanted)
    put("assistant-asking", "disabled", exchange.is_taken or bool(assistant.awaited))
    listed = wanted, picked, outcomes
    put("assistant-rules", PATCH, listed, lambda: view.rules_view(*listed))
    put("assistant-prompt", "value", picked, lambda: prompt_for(picked) if picked else "")
    put("assistant-copy", "disabled", not picked)
    put("assistant-copy", TEXT, f"Copy the prompt with {counted(len(picked), 'rule')}")
    put("assistant-copied", TEXT, picked, str)
    put("assistant-send", TEXT, view.send_label(len(picked), host_of(exchange.address)))
    for name in ("answer", "address", "model"):
        put(f"assistant-{name}", "value", getattr(exchange, name))
    news = outcomes[: exchange.newest]
    put("assistant-outcomes", HTML, news, lambda: view.outcomes_view(news))

    doing = "Learning from the answer's sentences. This can take minutes." if assistant.busy else ""
    if assistant.awaited:
        doing = f"Waiting for {assistant.awaited}. This can take minutes."
    problem = notes.get("assistant-status") or assistant.fault
    put("assistant-status", TEXT, problem or doing or assistant.said)
    put("assistant-status", "className", "problem" if problem else "")
    put("assistant-progress", "hidden", not assistant.busy)
    put("assistant-cancel", "hidden", not (exchange.is_taken or assistant.awaited))


def draw_teaching(teaching: Teaching, screen: Screen, notes: Mapping[str, str]) -> None:
    put, meanings, meaning, batch = screen.put, teaching.meanings, teaching.meaning, teaching.batch
    put("teaching", "hidden", not meanings)
    choice = meanings, teaching.chosen
    put("teaching-choice", PATCH, choice, lambda: meaning_chooser(*choice))
    if meaning and batch is not None:
        put("doubts", PATCH, (meaning, batch), lambda: batch_view(meaning, batch))
    else:
        put("doubts", PATCH, "")
    put("teaching-learn", "hidden", not (batch or teaching.waiting))
    put("teaching-learn", TEXT, f"Learn from {counted(len(teaching.waiting), 'mark')}")
    put("teaching-retry", "hidden", not teaching.fault)
    doing = " Finding the most doubtful sentences…" if teaching.busy else ""
    problem = notes.get("teaching-status") or teaching.fault
    put("teaching-status", TEXT, problem or (teaching.said + doing).strip())
    put("teaching-status", "className", "problem" if problem else "")
