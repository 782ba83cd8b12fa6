"""Run the command line as ``python -m cuelearn``."""

import sys

from cuelearn.cli import main

if __name__ == "__main__":  # a worker process imports this module too
    sys.exit(main())
