from policylab.web.worker.core.browser import *  # noqa: F403
