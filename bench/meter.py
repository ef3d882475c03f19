"""`meter.py LOG COMMAND...` runs the command, and appends its CPU seconds and peak MB to LOG.

A child's peak memory begins at its parent's, so the parent has to be this small.
"""

import os
import sys

if __name__ == "__main__":
    log, *command = sys.argv[1:]
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    with open(log, "a") as file:
        print(usage.ru_utime + usage.ru_stime, megabytes, file=file)
    sys.exit(os.waitstatus_to_exitcode(status))
