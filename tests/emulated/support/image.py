"""What the guest boots: one of Debian's kernels, and an initial file system with our agent and a few modules."""

import lzma
import re
import stat
import subprocess
from pathlib import Path

from errors import EmulatorError

AGENT_SOURCES = Path(__file__).resolve().parent / "agent"
COMPILER = "clang-19"
MODULES = ("virtio_pci", "9pnet_virtio", "9p", "overlay")
# The emulated processor has AMD's virtualisation, whatever the real one has.
KVM_MODULES = ("kvm_amd",)


def find_kernel(unpacked: Path) -> Path:
    """Return the bootable file in an unpacked kernel package."""
    for path in unpacked.glob("boot/vmlinuz-*"):
        return path
    raise EmulatorError(f"there is no kernel in {unpacked}; run scripts/setup.sh --kernel {unpacked.name}")


def write_initramfs(path: Path, unpacked: Path, shared: Path, has_kvm: bool) -> None:
    """Write the archive that the kernel unpacks as its first root. agent/machine.c reads it."""
    files = {"init": _build_agent(path.with_name("agent")), "shared-path": bytes(shared)}
    modules = _modules(unpacked, MODULES + KVM_MODULES if has_kvm else MODULES)
    for index, (name, code) in enumerate(modules.items()):
        files[f"{index:02}-{name}.ko"] = code
    path.write_bytes(b"".join(_cpio_entry(*entry) for entry in [*files.items(), ("TRAILER!!!", b"")]))


def _build_agent(output: Path) -> bytes:
    sources = sorted(AGENT_SOURCES.glob("*.c"))
    build = subprocess.run(
        [COMPILER, "-static", "-s", "-O1", "-Wall", "-Wextra", "-Werror", *sources, "-o", output],
        capture_output=True,
        text=True,
        check=False,
    )
    if build.returncode != 0:
        raise EmulatorError(f"the guest's agent does not build:\n{build.stderr}")
    return output.read_bytes()


def _modules(unpacked: Path, wanted: tuple[str, ...]) -> dict[str, bytes]:
    """Return these modules and all that they need, each after its dependencies, less those built into the kernel."""

    def module_name(path: str) -> str:
        return Path(path).name.partition(".")[0].replace("-", "_")

    paths = {module_name(path.name): path for path in unpacked.rglob("*.ko*")}
    built_in = {module_name(line) for path in unpacked.rglob("modules.builtin") for line in path.read_text().split()}
    ordered: dict[str, bytes] = {}

    def add(name: str) -> None:
        if name in ordered or name in built_in:
            return
        if name not in paths:
            raise EmulatorError(f"the kernel in {unpacked} has no module {name}")
        code = paths[name].read_bytes()
        if paths[name].suffix == ".xz":
            code = lzma.decompress(code)
        for dependencies in re.findall(rb"\0depends=([\w,-]+)\0", code):
            for dependency in dependencies.decode().split(","):
                add(module_name(dependency))
        ordered[name] = code

    for name in wanted:
        add(name)
    return ordered


def _cpio_entry(name: str, contents: bytes) -> bytes:
    """One executable file of root's, in cpio's "newc" format."""

    def padded(data: bytes) -> bytes:
        return data + bytes(-len(data) % 4)

    # Inode, mode, user, group, links, time, size, four device numbers, the name's size, checksum.
    fields = (0, stat.S_IFREG | 0o755, 0, 0, 1, 0, len(contents), 0, 0, 0, 0, len(name) + 1, 0)
    header = "070701" + "".join(f"{field:08x}" for field in fields)
    return padded(f"{header}{name}\0".encode()) + padded(contents)
