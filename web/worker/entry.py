from policylab.web.worker.core.entry import *  # noqa: F403
