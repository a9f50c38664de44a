"""`python -m lanestep_tui`, which is how a program built by `lanestep cc` starts lanestep."""

import sys

from lanestep_tui.cli import main

sys.exit(main())
