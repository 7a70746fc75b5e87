# SPDX-License-Identifier: GPL-2.0-only
"""Writes perf.data from scratch, so that a test knows exactly what is in it."""

import dataclasses
import itertools
import os
import struct

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD = (1 << n for n in range(9))
RAW, BRANCHES, REGS_USER, STACK_USER, WEIGHT, IDENTIFIER = (1 << n for n in (10, 11, 12, 13, 14, 16))
CGROUP = 1 << 21
USUAL = IP | TID | TIME | PERIOD | CALLCHAIN
INHERIT, EXCLUDE_KERNEL, FREQUENCY, NO_USER_CHAIN = (1 << n for n in (1, 5, 10, 22))
CALL_STACK = 1 << 11

KERNEL, USER = 1, 2
CONTEXT = {KERNEL: 2**64 - 128, USER: 2**64 - 512}
CUT_DEPTH, CUT_FAULT = 2**64 - 4096, 2**64 - 4097
USER_DEFERRED = 2**64 - 640
RUNNING, RUNNABLE, BLOCKED = 1, 2, 3

ROUND = struct.pack("<IHH", 68, 0, 8)
PID = 100
SECOND = 10**9


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text, unit=8):
    data = os.fsencode(text)
    return data + bytes(unit - len(data) % unit)


def string(text):
    return struct.pack("<I", len(padded(text, 64))) + padded(text, 64)


def record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def build_id_record(name, build_id, mode=USER, kind=67):
    body = struct.pack("<i20sB3x", -1, build_id, len(build_id)) + padded(name, 64) + bytes(4)
    return record(kind, body, mode | 1 << 15)


@dataclasses.dataclass
class Event:
    name: str = "cpu-clock"
    fields: int = USUAL
    type: int = 1
    config: int = 0
    registers: int = 0
    read_format: int = 0
    flags: int = 0
    rate: int = 1000
    branch_type: int = 0
    copy: int = 8192
    max_stack: int = 0

    def attr(self):
        sample_id_all = 1 << 18
        return struct.pack("<IIQQQQQ24xQQI16xH18x", self.type, 128, self.config, self.rate,
                           self.fields, self.read_format, sample_id_all | self.flags,
                           self.branch_type, self.registers,
                           self.copy if self.fields & STACK_USER else 0, self.max_stack)


class Recording:
    """The id of event N is N + 1.  Each record is a microsecond after the last, unless told."""

    def __init__(self, *events, arch=os.uname().machine, version=None):
        self.events = events or (Event(),)
        self.arch = arch
        self.more_features = {5: string(version)} if version else {}
        self.records = []
        self.build_ids = []
        self.times = []
        self.clock = itertools.count(SECOND, 1000)

    def side_band(self, kind, body, pid, tid, time=None, misc=USER):
        time = next(self.clock) if time is None else time
        ids = ((TID, tid % 2**32 << 32 | pid % 2**32), (TIME, time), (ID, 1), (CPU, 0),
               (IDENTIFIER, 1))
        tail = words(*(value for field, value in ids if self.events[0].fields & field))
        self.records.append(record(kind, body + tail, misc))

    def comm(self, name, pid=PID, tid=None, time=None):
        tid = tid or pid
        self.side_band(3, struct.pack("<ii", pid, tid) + padded(name), pid, tid, time)

    def fork(self, pid, tid=None, parent=PID):
        self.side_band(7, struct.pack("<4iQ", pid, parent, tid or pid, parent, 0), pid, tid or pid)

    def exit(self, pid, tid=None):
        self.side_band(4, struct.pack("<4iQ", pid, 1, tid or pid, 1, 0), pid, tid or pid)

    def lost(self, count):
        self.side_band(2, words(1, count), PID, PID)

    def cgroup(self, number, path):
        self.side_band(19, words(number) + padded(path), PID, PID)

    def deferred(self, cookie, chain, tid=PID):
        self.side_band(22, words(cookie, len(chain), *chain), PID, tid)

    def date(self, date, time):
        """The recording's clock read TIME at DATE, in nanoseconds since 1970."""
        self.more_features[29] = struct.pack("<IIQQ", 1, 1, date, time)

    def mmap(self, name, start, size, offset=0, pid=PID, build_id=b"", time=None):
        body = struct.pack("<iiQQQB3x20sII", pid, pid, start, size, offset, len(build_id), build_id,
                           5, 2)
        self.side_band(10, body + padded(name), pid, pid, time, USER | bool(build_id) << 14)

    def update(self, kind, body):
        self.records.append(record(78, kind + words(1) + body + bytes(-len(body) % 8)))

    def python_line(self, number, name, file, line, first_line=1):
        self.update(b"ptappyth", struct.pack("<4I", number, line, first_line, 0) +
                    os.fsencode(f"{name}\0{file}\0"))

    def code(self, name, start, size, time=0, pid=PID, lines=()):
        """LINES are of an offset, a number and a file."""
        self.update(b"ptapcode", struct.pack("<3Q2I", time, start, size, pid, len(lines)) +
                    os.fsencode(f"{name}\0") +
                    b"".join(struct.pack("<2I", *line[:2]) + os.fsencode(f"{line[2]}\0") for line in lines))

    def kernel_mmap(self, name, start, size, offset=0):
        self.side_band(1, struct.pack("<iiQQQ", -1, 0, start, size, offset) + padded(name),
                       -1, 0, 0, KERNEL)

    def sample(self, user=(), kernel=(), period=1000, pid=PID, tid=None, cpu=0, time=None, event=0,
               state=0, counts=(), registers=(), stack=b"", unread=0, abi=2, raw=bytes(4), calls=(),
               cookie=None, summed=None, python=(), python_flags=0, cgroup=0):
        """Chains are innermost first.  SUMMED is a number of samples, and when they ended.

        PYTHON is a list of runs, each of the numbers of python_line().
        """
        time = next(self.clock) if time is None else time
        chain = [a for mode, part in ((KERNEL, kernel), (USER, user)) if part
                 for a in (CONTEXT[mode], *part)]
        ip = chain[1]
        if cookie is not None:
            chain = [*chain[:len(kernel) + bool(kernel)], USER_DEFERRED, cookie]
        elif self.events[event].flags & NO_USER_CHAIN:
            chain = chain[:len(kernel) + bool(kernel)]
        parts = (
            (IDENTIFIER, words(event + 1)), (IP, words(ip)),
            (TID, struct.pack("<ii", pid, pid if tid is None else tid)), (TIME, words(time)),
            (ADDR, words(0xdead000)), (ID, words(event + 1)), (CPU, words(cpu)), (PERIOD, words(period)),
            (READ, words(len(counts), *(w for n, c in enumerate(counts) for w in (c, n + 1)))),
            (CALLCHAIN, words(len(chain), *chain)), (RAW, struct.pack("<I", len(raw)) + raw),
            (BRANCHES, words(len(calls), *(w for call in calls for w in (*call, 0)))),
            (REGS_USER, words(abi, *registers)),
            (STACK_USER, words(len(stack) + unread) + stack + bytes(unread) +
             words(len(stack)) * bool(stack)),
            (WEIGHT, words(state)), (CGROUP, words(cgroup)))
        body = b"".join(data for field, data in parts if self.events[event].fields & field)
        if summed:
            body += b"PUTAPSUM" + words(*summed)
        if frames := [2 * number + (n == len(run)) for run in python for n, number in enumerate(run, 1)]:
            body += struct.pack(f"<{len(frames)}I{len(frames) % 2 * 4}xII8s", *frames, len(frames),
                                python_flags, b"PUTAPPYT")
        self.records.append(record(9, body, KERNEL if kernel else USER))
        self.times.append(time)

    def features(self):
        names = struct.pack("<II", len(self.events), 128) + b"".join(
            e.attr() + struct.pack("<I", 1) + string(e.name) + words(n + 1)
            for n, e in enumerate(self.events))
        return {6: string(self.arch), 12: names, **self.more_features}

    def file(self, finished=True):
        return b"".join(self.file_around(0, finished))

    def file_around(self, gap, finished=True):
        """What comes before and after that many more bytes of records."""
        data = b"".join(self.records)
        size = len(data) + gap
        features = self.features()
        if self.build_ids:
            features[2] = b"".join(build_id_record(*entry, kind=0) for entry in self.build_ids)
        if self.times:
            features[21] = words(min(self.times), max(self.times))
        ids = words(*range(1, len(self.events) + 1))
        attrs = b"".join(e.attr() + words(104 + 8 * n, 8) for n, e in enumerate(self.events))
        start = 104 + len(ids) + len(attrs)
        table, contents = b"", b""
        for _, content in sorted(features.items()):
            table += words(start + size + 16 * len(features) + len(contents), len(content))
            contents += content
        header = b"PERFILE2" + words(104, 144, 104 + len(ids), len(attrs), start,
                                     finished * size, 0, 0,
                                     finished * sum(1 << bit for bit in features), 0, 0, 0)
        return header + ids + attrs + data, (table + contents) * finished

    def pipe(self):
        return b"".join([
            b"PERFILE2", words(16),
            *(record(64, e.attr() + words(n + 1)) for n, e in enumerate(self.events)),
            *(record(80, words(bit) + content) for bit, content in self.features().items()),
            *(build_id_record(*entry) for entry in self.build_ids), *self.records])
