"""The lab's page: it binds events and paints what the workers send."""

import js
from editor.page import attach
from lesson.controls import Controls
from lesson.grading import Grading
from lesson.grid import Grid
from lesson.inside import Inside
from shared.address import SEEN
from shared.dom import by_id
from shared.session import Session
from shared.worker import Worker

NAME = js.lab.name
arrival = {"app": js.lab.app, "name": NAME, "policy": by_id("policy-text").defaultValue}
arrival["returning"] = js.history.state == SEEN
session = Session(Worker("numpy", patience=45), "lesson.session", f"^policy | {NAME}$", **arrival)
session.address.revisit = lambda link: session.tell("revisit", address=link)
grid = Grid()
session.listeners.append(grid.follow)
attach(session)
parts = Controls(session), Inside(session, grid), Grading(session)
session.start()
