from shared.dom import *  # noqa: F403
