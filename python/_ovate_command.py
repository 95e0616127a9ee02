"""Starts the program in the wheel. It lies outside the package, so that starting does not load the C++ core twice."""

import os
import signal
import sys

PACKAGE = os.path.join(os.path.dirname(__file__), "ovate")


def use_bundled_time_zones() -> None:
    """Slim container images have none of their own."""
    bundled = os.path.join(PACKAGE, "share", "zoneinfo")
    if not os.path.isdir("/usr/share/zoneinfo") and os.path.isdir(bundled):
        os.environ.setdefault("TZDIR", bundled)


def main() -> None:
    use_bundled_time_zones()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execv(os.path.join(PACKAGE, "bin", "ovate"), ["ovate", *sys.argv[1:]])
