"""The editor's part of a page, drawn from its state."""

from collections.abc import Mapping

from policylab.web.view.editor.form import findings_list
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.screen import HTML, PATCH, TEXT, Screen
from policylab.web.worker.editor.state import Editor


def draw_editor(editor: Editor, screen: Screen, notes: Mapping[str, str]) -> None:
    put, error = screen.put, editor.error
    put("policy-text", "value", editor.draft)
    put("policy-bundled", "value", editor.actions, lambda: "")
    put("policy-error", "hidden", not error)
    put(
        "policy-error-text", TEXT, f"{error} The last valid policy stays in force." if error else ""
    )
    put("policy-goto", "hidden", not (error and error.line))
    put("policy-goto", "data-line", error.line if error else None)

    problem = notes.get("policy-status") or editor.warning
    put("policy-status", TEXT, problem or editor.said)
    put("policy-status", "className", "problem" if problem else "")
    put("policy-undo", "hidden", not (editor.past or editor.future))
    put("policy-undo", "aria-disabled", "false" if editor.past else "true")
    put("policy-redo", "hidden", not editor.future)
    if editor.is_awake:
        shown = editor.policy, editor.numbering, editor.refused
        put("policy-summary", HTML, editor.policy, lambda: editor.form.summary())
        put("policy-cards", PATCH, shown, lambda: editor.form.cards())
        put("policy-form", PATCH, shown, lambda: editor.form.settled(editor.new_kind))
    linted, by_meaning = editor.linted
    if linted == editor.policy:
        policy, findings = policy_of(linted), editor.findings
        in_part = policy.needs_reader and not by_meaning
        put(
            "policy-findings", HTML, editor.linted, lambda: findings_list(policy, findings, in_part)
        )
