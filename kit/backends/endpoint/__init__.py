"""Any model behind an OpenAI-compatible URL. It only samples, and needs the `audit` extra."""

LIBRARIES = "openai", "filelock"
PARALLEL = 8  # Requests at once, by default.
KEY, JUDGE_KEY = "OPENAI_API_KEY", "POLICYLAB_JUDGE_KEY"  # Names of environment variables.
