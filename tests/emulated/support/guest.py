"""One emulated machine, shared by every command of a session.

The first command forks a keeper, which runs QEMU until the session's owner exits. They meet in a folder:
    booting      locked by whoever is looking for the guest, so that only one boots it
    keeper       locked for as long as the guest can take jobs
    log          all that QEMU, the kernel and the agent print
    doorbell.in  a FIFO to the guest's second serial port, which takes the names of jobs
    jobs/        shared with the guest; the agent creates jobs/ready
"""

import ctypes
import fcntl
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from errors import EmulatorError

QEMU = "qemu-system-x86_64"
BOOT_SECONDS = 180
LOG_LINES_SHOWN = 25
PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Guest:
    folder: Path
    kernel: Path
    """An unpacked kernel package."""
    has_keys: bool
    """And with them SMAP and KVM."""
    shared: Path
    """The one folder of the host's that commands can write."""
    owner: int
    """The process whose exit ends the guest."""

    @property
    def jobs(self) -> Path:
        return self.folder / "jobs"

    def ensure_booted(self) -> None:
        """A guest is booted at most once, so after a failure every command gets the same error at once."""
        # Jobs hold their commands' environments.
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.jobs.mkdir(exist_ok=True)
        with (self.folder / "booting").open("w") as booting:
            fcntl.flock(booting, fcntl.LOCK_EX)
            if not (self.folder / "keeper").exists():
                self._start_keeper()
        while not (self.jobs / "ready").exists():
            self.check_running("did not boot")
            time.sleep(0.05)

    def check_running(self, problem: str = "has stopped") -> None:
        with (self.folder / "keeper").open() as keeper:
            try:
                fcntl.flock(keeper, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return
        log = (self.folder / "log").read_text(errors="replace").splitlines()
        # A kernel's panic is long, and would push the agent's reason out of sight.
        reasons = [line for line in log[:-LOG_LINES_SHOWN] if line.startswith("emulator: ")]
        raise EmulatorError("\n  ".join([f"the guest {problem}:", *reasons, *log[-LOG_LINES_SHOWN:]]))

    def announce(self, job: Path) -> None:
        self.check_running()
        doorbell = os.open(self.folder / "doorbell.in", os.O_WRONLY | os.O_NONBLOCK)
        os.write(doorbell, f"{job.name}\n".encode())
        os.close(doorbell)

    def _start_keeper(self) -> None:
        with (self.folder / "keeper").open("w") as lock, (self.folder / "log").open("a") as log:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if os.fork() == 0:
                # It outlives this command, whose caller waits for every inherited pipe to close.
                os.setsid()
                os.dup2(lock.fileno(), 0)
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
                os.closerange(3, os.sysconf("SC_OPEN_MAX"))
                self._keep()

    def _keep(self) -> NoReturn:
        """The keeper's whole life. Its standard input is the lock."""
        try:
            owner = os.pidfd_open(self.owner)
            try:
                self._run_qemu(until=owner)
            except (EmulatorError, OSError) as error:
                print(error, file=sys.stderr, flush=True)
            os.close(0)
            select.select([owner], [], [])
            shutil.rmtree(self.folder, ignore_errors=True)
        except BaseException as error:
            print(f"the keeper of process {self.owner}'s guest failed: {error!r}", file=sys.stderr, flush=True)
        finally:
            os._exit(0)

    def _run_qemu(self, until: int) -> None:
        # Only the keeper needs this module, and every command would pay for loading it.
        import image

        if not shutil.which(QEMU):
            raise EmulatorError(f"{QEMU} is not on PATH; run scripts/setup.sh test")
        kernel = image.find_kernel(self.kernel)
        image.write_initramfs(self.folder / "initramfs", self.kernel, self.shared, has_kvm=self.has_keys)
        os.mkfifo(self.folder / "doorbell.in")
        os.mkfifo(self.folder / "doorbell.out")
        libc = ctypes.CDLL(None)
        qemu = subprocess.Popen(
            self._qemu_command(kernel),
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            umask=0,
            preexec_fn=lambda: libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
        )
        try:
            exits = [until, os.pidfd_open(qemu.pid)]
            if not select.select(exits, [], [], BOOT_SECONDS)[0] and not (self.jobs / "ready").exists():
                raise EmulatorError(f"it was not ready after {BOOT_SECONDS} seconds")
            select.select(exits, [], [])
        finally:
            qemu.kill()
            qemu.wait()

    def _qemu_command(self, kernel: Path) -> list[str]:
        def share(tag: str, path: Path, options: str = "") -> list[str]:
            escaped = str(path).replace(",", ",,")
            return [
                *("-fsdev", f"local,id={tag},path={escaped},security_model=none,multidevs=remap{options}"),
                *("-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag}"),
            ]

        return [
            QEMU,
            # The kernel patches its own code whenever KVM's first machine starts or its last ends. With a thread for
            # each processor, QEMU can then run a stale translation, and the kernel panics.
            *("-accel", "tcg,thread=single", "-smp", "2", "-m", "2048"),
            # A fifth level of page tables would only slow the emulator down.
            *("-cpu", "max,la57=off" if self.has_keys else "qemu64"),
            *("-nodefaults", "-no-user-config", "-nic", "none", "-display", "none", "-no-reboot"),
            *("-kernel", str(kernel), "-initrd", "initramfs"),
            # On a busy host the kernel's check of its timer can fail, and then it panics.
            *("-append", "console=ttyS0 quiet panic=-1 no_timer_check mitigations=off cryptomgr.notests"),
            *("-chardev", "file,id=console,path=log,append=on", "-serial", "chardev:console"),
            *("-serial", "pipe:doorbell"),
            *share("host", Path("/"), ",readonly=on"),
            *share("shared", self.shared),
            *share("jobs", self.jobs),
        ]
