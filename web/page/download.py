from lesson.download import *  # noqa: F403
