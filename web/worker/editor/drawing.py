"""The editor's part of a page, drawn from its state."""

from collections.abc import Mapping
from functools import partial

from policylab.web.view.editor.form import findings_list
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.screen import HTML, PATCH, TEXT, Screen
from policylab.web.worker.editor.state import Editor


def draw_editor(
    editor: Editor, screen: Screen, notes: Mapping[str, str], agreed: Mapping[str, str] = {}
) -> None:
    """`agreed` says, by a check's id, how it has fared against a person's marks."""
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
    put("policy-case", HTML, editor.case_form[1] if editor.case_form[0] == editor.draft else "")
    if editor.is_awake:
        put("policy-summary", HTML, editor.policy, lambda: editor.form.summary())
        put("policy-cards", PATCH, editor.edition, lambda: editor.form.cards())
        put("policy-form", PATCH, editor.edition, lambda: editor.form.settled(editor.new_kind))
        for name, make in editor.form.parts_about(editor.edited).items():
            put(name, PATCH, (editor.edition, editor.policy, editor.refused), make)
        for name, remark in editor.form.remarks(editor.unfitted, agreed).items():
            # Drawing its rule again has left it empty.
            put(
                name,
                HTML,
                remark and (editor.edition, editor.actions, remark),
                partial(str, remark),
            )
    linted, by_meaning = editor.linted
    if linted == editor.policy:
        policy = policy_of(linted)
        make = partial(
            findings_list, policy, editor.findings, policy.needs_reader and not by_meaning
        )
        put("policy-findings", HTML, editor.linted, make)
