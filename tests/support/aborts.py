"""aborts.py COMMAND...: passes if the command dies by SIGABRT. `not --crash` would take any signal."""

import signal
import subprocess
import sys

status = subprocess.run(sys.argv[1:], stderr=subprocess.STDOUT, timeout=60).returncode
if status != -signal.SIGABRT:
    sys.exit(f"expected death by SIGABRT, but the status was {status}")
