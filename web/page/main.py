"""The lab's page: it binds events and paints what the workers send."""

import asyncio

import js
from batch import Batch
from download import Kit
from editing import Editing
from grading import Grading
from helper import Helper
from training import Training

js.lab.started = True
editing = Editing(Helper("", patience=120))
grading, batch = Grading(editing), Batch(editing)
kit = Kit(batch)
training = Training(editing)
asyncio.create_task(training.open())
