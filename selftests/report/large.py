# SPDX-License-Identifier: GPL-2.0-only
"""large.py PROGRAM SAMPLES STACKS: a recording for the benchmark, on standard output.

Eight threads run PROGRAM on four CPUs.  The stacks are 8 to 32 of its functions deep and share
their outer frames, as those of real programs do; a few are common, and all occur.
"""

import random
import struct
import sys

from common import Binary
from perfdata import PID, ROUND, SECOND, Recording

CPUS, THREADS, SAMPLES_IN_ROUND, PERIOD = 4, 8, 4000, 250_000
TIME_AT = 24


def distinct_samples(program, count, choose):
    """Each as the bytes before its time and those after."""
    places = [program[name] for name in program.symbols]
    stacks, recording = [[program["main"]]], Recording()
    for _ in range(count):
        stack = choose.choice(stacks)[:choose.randint(4, 28)]
        stack += choose.choices(places, k=max(8 - len(stack), choose.randint(1, 4)))
        stacks.append(stack)
        recording.sample(stack[::-1], period=PERIOD, tid=PID + choose.randrange(THREADS))
    return [(record[:TIME_AT], record[TIME_AT + 8:]) for record in recording.records]


def main(path, samples, stacks):
    program, choose, recording = Binary(path), random.Random(1), Recording()
    recording.comm("app")
    program.map_into(recording)
    for tid in range(PID + 1, PID + THREADS):
        recording.fork(PID, tid)
    pool = distinct_samples(program, stacks, choose)
    rounds = [[pool[n // 4 % stacks] if n % 4 == 0 else pool[int(stacks * choose.random() ** 4)]
               for n in range(start, start + SAMPLES_IN_ROUND)]
              for start in range(0, 200 * SAMPLES_IN_ROUND, SAMPLES_IN_ROUND)]
    out, pack = sys.stdout.buffer, struct.Struct("<Q").pack
    numbers = range(samples // SAMPLES_IN_ROUND)
    sizes = [sum(len(head) + 8 + len(tail) for head, tail in batch) + len(ROUND) for batch in rounds]
    head, features = recording.file_around(sum(sizes[n % len(rounds)] for n in numbers))
    out.write(head)
    for number in numbers:
        start, batch = 2 * SECOND + number * SAMPLES_IN_ROUND * PERIOD, rounds[number % len(rounds)]
        out.write(b"".join(batch[n][0] + pack(start + n * PERIOD) + batch[n][1]
                           for cpu in range(CPUS) for n in range(cpu, SAMPLES_IN_ROUND, CPUS)) + ROUND)
    out.write(features)


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
