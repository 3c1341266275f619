from policylab.web.worker.core.policies import *  # noqa: F403
