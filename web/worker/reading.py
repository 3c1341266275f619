from policylab.web.worker.core.reading import *  # noqa: F403
