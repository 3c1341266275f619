"""The one evaluation, for `tune`, `audit` and the Tinker kit: plan, ask, grade and report."""
