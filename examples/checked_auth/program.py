"""Redis with its authentication state annotated, as a program that the corpus's machinery can build and check."""

import dataclasses
import shlex
from pathlib import Path

from corpus.paths import ROOT
from corpus.programs import redis
from corpus.recipe import Step, Write, run
from corpus.toolchains import CFLAGS, Toolchain
from corpus.workspace import Workspace

HERE = Path(__file__).resolve().parent
PATCH = HERE / "redis.patch"
SERVER = "src/redis-server"
MODULE = "stray_write.so"

# Authentication and access lists, then units that create, inspect, reset and kill clients.
QUICK_UNITS = ["unit/auth", "unit/acl", "unit/acl-v2", "unit/protocol", "unit/limits", "unit/pubsub"]

OFFSET_SOURCE = '#include "server.h"\nconst size_t authenticated_offset = offsetof(client, authenticated);\n'
DEPENDENCY_HEADERS = ("-Ideps/lua/src", "-Ideps/hdr_histogram")


def header_flags(toolchain: Toolchain) -> list[str]:
    """bailey-cc finds <bailey/data.h> by itself."""
    return [] if toolchain.hardened else [f"-I{ROOT / 'include'}"]


def build(toolchain: Toolchain) -> list[Step]:
    # The plain server answers three commands and is never timed, so it gets the quickest build.
    optimisation, target = (CFLAGS, "all") if toolchain.hardened else ("-O0", "redis-server")
    settings = ("MALLOC=libc", f"OPTIMIZATION={optimisation}", "DEBUG=")
    return [
        run("patch", "--strip=1", "--fuzz=0", "--batch", "--input", PATCH),
        redis.make(toolchain, "-C", "src", *settings, f"REDIS_CFLAGS={shlex.join(header_flags(toolchain))}", target),
    ]


def build_tests(toolchain: Toolchain) -> list[Step]:
    flags = ("-O2", "-shared", "-fPIC", *DEPENDENCY_HEADERS, *header_flags(toolchain))
    return [
        *redis.CONFINE_TO_LOOPBACK,
        Write("src/authenticated_offset.c", OFFSET_SOURCE),
        run(*toolchain.cc, *flags, HERE / "stray_write.c", "src/authenticated_offset.c", "-o", MODULE),
    ]


def quick_check(workspace: Workspace) -> str:
    return f"{redis.run_units(workspace, QUICK_UNITS)} tests in {len(QUICK_UNITS)} units"


def full_check(workspace: Workspace) -> str:
    # Built here, so that the two checks share one build of the server.
    workspace.run(*redis.make(workspace.toolchain, "-C", "tests/modules").command)
    workspace.require_hardened("tests/modules/*.so")
    return redis.check(workspace)


CHECKED_REDIS = dataclasses.replace(
    redis.PROGRAM,
    name="checked-redis",
    build=build,
    build_tests=build_tests,
    check=quick_check,
    binaries=(SERVER, "src/redis-cli", MODULE),
)
FULLY_TESTED_REDIS = dataclasses.replace(CHECKED_REDIS, check=full_check)
