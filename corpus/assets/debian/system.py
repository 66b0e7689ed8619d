"""Threads, processes, signals and callbacks: system.py SCALE."""

import asyncio
import ctypes
import hashlib
import mmap
import multiprocessing
import signal
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor


def digest(number: int) -> str:
    with mmap.mmap(-1, 1 << 16) as memory:
        memory.write(str(number).encode() * 1000)
        return hashlib.sha256(zlib.compress(memory)).hexdigest()[:4]


def count_ticks(wanted: int) -> bool:
    """The timer interrupts the interpreter at any instruction."""
    ticks: list[int] = []
    signal.signal(signal.SIGALRM, lambda number, _frame: ticks.append(number))
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    while len(ticks) < wanted:
        sorted(map(str, range(200)))
    signal.setitimer(signal.ITIMER_REAL, 0)
    return set(ticks) == {signal.SIGALRM}


def sort_in_libc(numbers: list[int]) -> list[int]:
    array = (ctypes.c_int * len(numbers))(*numbers)
    pointer = ctypes.POINTER(ctypes.c_int)
    compare = ctypes.CFUNCTYPE(ctypes.c_int, pointer, pointer)(lambda one, other: len(digest(0)) * (one[0] - other[0]))
    ctypes.CDLL(None).qsort(array, len(array), ctypes.sizeof(ctypes.c_int), compare)
    return list(array)


async def echo(word: str) -> bytes:
    child = await asyncio.create_subprocess_exec("echo", word, stdout=subprocess.PIPE)
    return (await child.communicate())[0]


async def echo_all() -> list[bytes]:
    return await asyncio.gather(*map(echo, "abc"))


scale = int(sys.argv[1])
with multiprocessing.get_context("fork").Pool(2) as processes:
    print(processes.map(digest, range(10 * scale)))
with ThreadPoolExecutor(4) as threads:
    print(list(threads.map(digest, range(40 * scale))))
print(count_ticks(200 * scale), sort_in_libc([number * 7 % 11 for number in range(11)]), asyncio.run(echo_all()))
print(subprocess.check_output([sys.executable, "-S", "-c", "import sys; print(sys.executable)"]))
