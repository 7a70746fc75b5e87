# SPDX-License-Identifier: GPL-2.0-only
"""load.py NAME...: Python whose time is known. Every part runs the same loop, for so many units."""

import os
import sys
import threading
import time

UNIT = 20000


def two_lines(n=UNIT, m=3 * UNIT):
    while n: n -= 1  # light
    while m: m -= 1  # heavy


def generator(n):
    yield
    while n: n -= 1  # generator


async def coroutine(n):
    while n: n -= 1  # coroutine


async def awaiting():
    await coroutine(2 * UNIT)


def callback(a, b, n=2 * UNIT):
    while n: n -= 1  # callback
    return 0


def in_thread(n):
    while n: n -= 1  # thread


class Größe:
    def __init__(self, n):
        while n: n -= 1  # method


def sort_in_c(function, count):
    import ctypes

    compare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(function)
    ctypes.CDLL(None).qsort((ctypes.c_int * count)(), count, 4, compare)


def splits():
    two_lines()
    for _ in generator(2 * UNIT):
        pass
    next(awaiting().__await__(), None)
    sort_in_c(callback, 2)
    thread = threading.Thread(target=in_thread, args=[2 * UNIT])
    thread.start()
    thread.join()
    Größe(2 * UNIT)


def items(n):
    while n:
        n -= 1
        yield n


def entries():
    """Most of this is spent going into the interpreter's loop, and out of it."""
    sum(items(2 * UNIT))
    sort_in_c(lambda a, b: 0, 2000)


def reuse():
    """Each function is made where the last one was."""
    for number in range(10, 30):
        exec(compile(f"def f{number}(n):\n  while n: n -= 1\nf{number}({UNIT})", f"file{number}", "exec"), {})


def descend(depth):
    return descend(depth - 1) if depth else in_thread(10 * UNIT)


def deep():
    sys.setrecursionlimit(5000)
    descend(900)


def forks():
    if not os.fork():
        in_thread(10 * UNIT)
        os._exit(0)
    os.wait()


def sleeper(gate):
    gate.acquire()


def crowd():
    gate = threading.Lock()
    gate.acquire()
    for _ in range(40):
        threading.Thread(target=sleeper, args=[gate], daemon=True).start()
    open("ready", "w").close()
    time.sleep(3600)


def holder(lock):
    in_thread(10 * UNIT)
    lock.release()


def contend():
    lock = threading.Lock()
    lock.acquire()
    threading.Thread(target=holder, args=[lock]).start()
    sleeper(lock)


def hog():
    """One call that never lets go of the GIL, so that only timers end the others' waits for it."""
    sum(range(100 * UNIT))


def hog_soon():
    time.sleep(0.001)
    hog()


def victim():
    time.sleep(0.003)


def gil():
    thread = threading.Thread(target=hog_soon)
    thread.start()
    victim()
    thread.join()


def warm_up():
    """Until the recorder has met the interpreter, and has the tables of all that is used."""
    for _ in range(4):
        sort_in_c(lambda a, b: 0, 300)
        time.sleep(1)


if __name__ == "__main__":
    warm_up()
    for name in sys.argv[1:]:
        globals()[name]()
