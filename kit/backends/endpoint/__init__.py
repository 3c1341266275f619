"""Any model behind an OpenAI-compatible URL. It only samples, and needs the `audit` extra."""

LIBRARIES = "openai", "filelock"
PARALLEL = 8  # Requests at once, by default.
# The environment variables with the keys for --url, for --judge-url, and for OpenAI's own host.
KEY, JUDGE_KEY, OPENAI_KEY = "POLICYLAB_API_KEY", "POLICYLAB_JUDGE_KEY", "OPENAI_API_KEY"
