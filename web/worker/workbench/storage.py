"""What the browser keeps of the workbench, but for its files. The 1 in each key is its version."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from policylab.replies.mapping import Mapping, parse_mapping
from policylab.replies.review.labels import parse_labels
from policylab.replies.review.marks import Marks
from policylab.scorer.errors import InputError
from policylab.web.worker.core.app import Visit
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.records import from_json, to_json, to_text
from policylab.web.worker.core.screen import Screen
from policylab.web.worker.editor.state import Editor
from policylab.web.worker.workbench.agreement import Record
from policylab.web.worker.workbench.assistant import Assistant, Exchange
from policylab.web.worker.workbench.downloads import Masking
from policylab.web.worker.workbench.intake import Intake
from policylab.web.worker.workbench.listing import Bookmark, Listing
from policylab.web.worker.workbench.state import State
from policylab.web.worker.workbench.teaching import Teaching

T = TypeVar("T")
LESSONS = "policy 1"  # The lesson's policy, which is only read.


def recall(visit: Visit, place: str, shipped: str, faults: list[str]) -> State:
    """What cannot be read is told in `faults`. It stays in storage until it is replaced."""

    def text(name: str) -> str:
        return visit.kept.get(f"{place} {name} 1") or visit.stored.get(f"{place} {name} 1", "")

    def parsed(name: str, parse: Callable[[str, str], T], otherwise: T) -> T:
        try:
            return (
                parse(text(name), f"The {name} that this browser kept") if text(name) else otherwise
            )
        except InputError as error:
            faults.append(str(error))
            return otherwise

    lessons = "" if place == "sample" else visit.stored.get(LESSONS, "")
    key = f"{place} policy 1"
    editor = Editor(lessons if _is_valid(lessons) else shipped, visit.stored, key)
    if editor.policy == lessons:
        editor.said = "This is the policy that you edited in the lesson."
    editor.is_awake, unticked = True, text("unticked").split()
    masking = Masking("contacts" not in unticked, "names" not in unticked, text("keep"))
    record = parsed("teaching", partial(record_in, Record), Record())
    return State(
        place,
        editor,
        Intake(text("pasted"), parsed("mapping", parse_mapping, Mapping())),
        parsed("marks", marks_in, Marks()),
        Listing(_bookmark_in(text("bookmark"))),
        masking,
        lessons,
        text("rulebook"),
        bool(text("graded")),
        frozenset(text("skipped").splitlines()),
        Assistant(editor, parsed("exchange", partial(record_in, Exchange), Exchange())),
        Teaching(editor, record, text("taught"), masking.kept),
        text("tools"),
    )


def persist(state: State, screen: Screen) -> None:
    place, intake, masking = state.place, state.intake, state.masking
    state.editor.persist(screen)
    screen.store(f"{place} pasted 1", intake.pasted)
    screen.store(f"{place} mapping 1", intake.mapping, intake.mapping.as_text)
    screen.store(f"{place} marks 1", state.marks_edition, state.marks.as_text)
    screen.store(f"{place} graded 1", "yes" if state.wanted else "")
    screen.store(f"{place} skipped 1", "\n".join(sorted(state.skipped)))
    screen.store(f"{place} keep 1", masking.keep)
    unticked = (name for name in ("contacts", "names") if not getattr(masking, name))
    screen.store(f"{place} unticked 1", " ".join(unticked))
    screen.keep(f"{place} rulebook 1", state.rulebook)
    screen.store(f"{place} tools 1", state.tools)
    record, exchange = state.teaching.record, state.assistant.exchange
    screen.store(f"{place} teaching 1", record, lambda: to_text(record))
    screen.store(f"{place} taught 1", state.teaching.chosen)
    screen.store(f"{place} exchange 1", exchange, lambda: to_text(exchange.for_storage()))
    bookmark = state.listing.bookmark
    for write in (screen.keep, screen.store):  # For this tab first, and else for a new one.
        write(f"{place} bookmark 1", bookmark, lambda: json.dumps(to_json(bookmark)))
    # A file that is too large to be read is not kept either.
    fitting = ({"name": f.name, "url": f.url} for f in intake.files if f.data is not None)
    if not state.is_sample:
        screen.send("shelve", intake.files, lambda: json.dumps(list(fitting)))


def marks_in(text: str, name: str) -> Marks:
    return Marks(parse_labels(text, name))


def record_in(shape: type[T], text: str, name: str) -> T:
    try:
        record: T = from_json(shape, json.loads(text or "{}"), name)
    except (ValueError, RecursionError):
        raise InputError(f"{name} is damaged, so it was not opened.") from None
    return record


def _is_valid(policy: str) -> bool:
    with suppress(InputError):
        return bool(policy and policy_of(policy))
    return False


def _bookmark_in(text: str) -> Bookmark:
    with suppress(ValueError):  # It is only a place, so a damaged one means the top.
        bookmark: Bookmark = from_json(Bookmark, json.loads(text), "bookmark")
        return bookmark
    return Bookmark()
