from shared.worker import Worker

Helper = Worker
