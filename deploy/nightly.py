"""The same as `dgraphon nightly`, for the timers and cron jobs that name this file."""

import sys

from dgraphon.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "nightly")
    main()
