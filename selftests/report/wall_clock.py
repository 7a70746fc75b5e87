# SPDX-License-Identifier: GPL-2.0-only
"""A wall-clock recording whose every wait is known.  Its period is a millisecond."""

import os
import struct

from common import Case
from perfdata import BLOCKED, CPU, RAW, RUNNABLE, RUNNING, SECOND, USUAL, WEIGHT, Event, PID, record, words

MS = 10**6
ORIGIN = 5 * SECOND
WAKING, NOTE = 4, 1 << 13
THREAD, KERNEL_THREAD, SOFTIRQ, INTERRUPT = range(4)
X86_64, READ, WRITE, FUTEX = 0xc000003e, 0, 1, 202
WALL_CLOCK = Event("wall-clock", USUAL | CPU | RAW | WEIGHT, rate=MS)
NAMES = "main lock hold fetch compute send idle spin".split()
KERNEL = """__schedule futex_wait try_to_wake_up futex_wake hrtimer_wakeup blk_update_request sock_def_readable
            handle_softirqs irq_exit_rcu tcp_sendmsg __handle_irq_event_percpu keyboard""".split()


def at(ms):
    return ORIGIN + round(ms * MS)


class WallClock(Case):
    def begin(self, names=NAMES, **threads):
        self.start(WALL_CLOCK, names=names)
        self.kernel = self.with_kernel(*KERNEL)
        self.tids = {}
        for name, tid in threads.items():
            self.add_thread(name, tid)

    def add_thread(self, name, tid):
        self.tids[name] = tid
        self.recording.comm(name, tid=tid)

    def run_in(self, thread, path, first, last, cpu=0):
        for ms in range(first, last):
            self.add(path, MS, tid=self.tids[thread], time=at(ms + 0.5), state=RUNNING, cpu=cpu)

    def wait(self, thread, path, start, woken, end=None, call=FUTEX, argument=0x1000, file=b"", flags=0,
             weight=None, cpu=0, until=None):
        """With UNTIL it is seen by a scan at that time, and is not over."""
        end = woken if end is None else end
        info = struct.pack("<IQQQQiI", flags, at(start), 0 if until else at(woken), 0 if until else at(end),
                           argument, call, X86_64) + file
        raw = struct.pack("<I", 4 + len(info)) + info + bytes(4)
        for state, length in (BLOCKED, weight or (until or woken) - start), (RUNNABLE, 0 if until else end - woken):
            if length:
                self.add(path, round(length * MS), tid=self.tids[thread], time=at(until or end), state=state,
                         raw=raw, cpu=cpu, kernel=[self.kernel["__schedule"], self.kernel["futex_wait"]])

    def wake(self, sleeper, start, woken, waker="", path=(), kernel="futex_wake", context=THREAD, call=FUTEX):
        raw = struct.pack("<IIQQiiiI16s4x", 56, context, at(start), at(woken), PID, self.tids[sleeper], call,
                          X86_64, os.fsencode(waker))
        self.add(path, 0, tid=self.tids.get(waker, 0), time=at(woken), state=WAKING, raw=raw,
                 kernel=[self.kernel[name] for name in ("try_to_wake_up", *kernel.split())])
        self.recording.times.pop()
        sample = bytearray(self.recording.records.pop())
        sample[5] |= NOTE >> 8
        self.recording.records.append(record(78, b"ptapnote" + words(1) + sample))

    def stall(self):
        """From 100 to 300 ms the waiter needs the holder, which for 150 ms of that needs the writer."""
        self.begin(waiter=101, holder=102, writer=103, decoy=104)
        self.run_in("decoy", "main;spin", 0, 400, cpu=1)
        self.run_in("waiter", "main;compute", 0, 100)
        self.run_in("holder", "main;hold", 100, 150)
        self.run_in("writer", "main;compute", 150, 300)
        self.wake("holder", 150, 299.9, "writer", "main;send", call=WRITE)
        self.wait("holder", "main;hold;fetch", 150, 299.9, weight=150, call=READ, argument=3,
                  file=struct.pack("<QI44s", 77, 0o10000, b""))
        self.wake("waiter", 100, 300, "holder", "main;hold")
        self.wait("waiter", "main;lock", 100, 300)
        self.run_in("waiter", "main;compute", 300, 400)
