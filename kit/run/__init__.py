"""The Tinker loop, its ledger and its resume. It knows no task."""
