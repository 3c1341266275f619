"""The lab's page: it binds events and paints what the workers send."""

import asyncio

import js
from grading import Grading
from training import Training

js.lab.started = True
grading = Grading()
# The grader's worker waits for the first column, so that it does not slow the trainer's start.
training = Training(on_first_column=grading.warm_up)
asyncio.create_task(training.open())
