"""The lab's page: it binds events and paints what the workers send."""

import asyncio

import js
from controls import Controls
from download import Kit
from editing import Editing
from grading import Grading
from grid import Grid
from helper import Helper
from inside import Inside
from session import Session

js.lab.started = True
session, grid = Session(), Grid()
session.listeners.append(grid.follow)
editing = Editing(session, Helper("", patience=120))
controls, inside = Controls(session, editing), Inside(session, grid)
grading, kit = Grading(editing), Kit(editing)
asyncio.create_task(session.arrive())
for event in controls.changed_early():
    asyncio.create_task(event)
