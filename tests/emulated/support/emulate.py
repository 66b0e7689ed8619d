"""Runs a command in an emulated machine that sees this one's files, and ends as the command did."""

import argparse
import os
import resource
import signal
import sys
from pathlib import Path
from types import FrameType
from typing import NoReturn

import job
from errors import EmulatorError
from guest import Guest

ROOT = Path(__file__).resolve().parents[3]
OWN_FAILURE = 125


class Interrupted(BaseException):
    """Carries a signal's number past the code that withdraws the job."""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without-keys", action="store_true", help="emulate a processor with no protection keys")
    parser.add_argument("--kernel", default="linux-image-6.12-amd64", help="a folder, or a name in .cache/kernels")
    parser.add_argument("--share", type=Path, default=ROOT / "build" / "tests", help="the folder that it may write")
    parser.add_argument("--timeout", type=float, default=600, help="in seconds, not counting the boot")
    parser.add_argument("--owner", type=int, default=os.getpid(), help="keep the guest until this process exits")
    parser.add_argument("--session", default="", help="commands with the same owner and session share a guest")
    parser.add_argument("command", nargs="+")
    return parser.parse_args()


def choose_guest(options: argparse.Namespace) -> Guest:
    kernel = ROOT / ".cache" / "kernels" / options.kernel
    processor = "no-keys" if options.without_keys else "keys"
    options.share.mkdir(parents=True, exist_ok=True)
    return Guest(
        folder=ROOT / "build" / "emulator" / f"{options.owner}-{options.session}-{processor}-{kernel.name}",
        kernel=kernel,
        has_keys=not options.without_keys,
        shared=options.share.resolve(),
        owner=options.owner,
    )


def interrupt(number: int, _frame: FrameType | None) -> NoReturn:
    raise Interrupted(number)


def die_by(number: int) -> NoReturn:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    sys.exit(128 + number)


def main() -> NoReturn:
    options = parse_arguments()
    try:
        guest = choose_guest(options)
        guest.ensure_booted()
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            signal.signal(number, interrupt)
        status = job.run(guest, options.command, options.timeout)
    except Interrupted as interruption:
        die_by(interruption.args[0])
    except BrokenPipeError:
        die_by(signal.SIGPIPE)
    except (EmulatorError, OSError) as error:
        print(f"emulator: {error}", file=sys.stderr)
        sys.exit(OWN_FAILURE)
    if os.WIFSIGNALED(status):
        die_by(os.WTERMSIG(status))
    sys.exit(os.WEXITSTATUS(status))


if __name__ == "__main__":
    main()
