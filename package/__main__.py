"""`python -m policylab` is the `policylab` command."""

import sys

from policylab.cli.main import main

sys.exit(main())
