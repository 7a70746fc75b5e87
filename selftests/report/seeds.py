# SPDX-License-Identifier: GPL-2.0-only
"""Writes the fuzzers' first inputs, and the files that these name, into the current directory."""

import shutil
import struct
import subprocess
from pathlib import Path

import perfdata as p
from common import compile_fixture
from wall_clock import WallClock

TEXT = 0xffffffff81000000
JIT_MAP = b"10000 100 JS:*f a.js:1:2\n0x0000000000010080 0x20 int A.f(int)\r\n10100 8 py::g:/a.py"
FILTER = b"""!(pid == 1 || tid >= 2) && comm ~ "a*" or not cgroup != /b and (mode=user || cpu<3)"""
KALLSYMS = b"ffffffff81000000 T _text\nffffffff81000100 t f\nffffffffc0000000 t g\t[mod]\n"


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)


def recording(program, arch, *events):
    r = p.Recording(*events, arch=arch)
    r.build_ids += [("[kernel.kallsyms]", b"k" * 20, p.KERNEL), (f"/{arch}", program.build_id, p.USER)]
    r.kernel_mmap("[kernel.kallsyms]_text", TEXT, 4096, TEXT)
    r.kernel_mmap("[mod]", 0xffffffffc0000000, 4096)
    r.comm("app")
    r.mmap("//anon", 0x10000, 4096)
    program.map_into(r, name=f"/{arch}")
    r.fork(200)
    chain = program.chain("main;hidden;outer")
    for n, event in enumerate(events):
        registers = [chain[0] if bit in (8, 30, 32) else 0x8000 for bit in range(33)
                     if event.registers >> bit & 1]
        r.sample([*chain, 0x10001, p.CUT_DEPTH], [TEXT + 0x101, 0xffffffffc0000002], event=n, pid=200,
                 state=p.BLOCKED, counts=(5, 7), registers=registers, stack=p.words(*chain * 2))
        r.records.append(p.ROUND)
    r.sample(kernel=[TEXT + 0x101], cookie=1, counts=(9, 9), registers=registers, summed=(2, 3))
    r.deferred(1, chain)
    r.date(1, 2)
    r.lost(1)
    r.exit(200)
    return r


def record_with_stock_perf():
    """A few page faults of a real program, whose stacks unwind through the dynamic loader."""
    dwarf = "-e page-faults/period=20/u --call-graph dwarf,512"
    for name, options in (("dwarf", dwarf), ("zstd", f"-z {dwarf}"),
                          ("group", "-g -e {page-faults/period=20/,task-clock}:Su"),
                          ("fields", "-g -c 20 -e page-faults:u -e cs:u -d -W -R --sample-cpu -I"
                                     " --buildid-mmap --namespaces --switch-events")):
        path = f"corpus/perfdata/perf-{name}"
        command = ["perf", "record", "-q", "-N", "--no-bpf-event", *options.split(), "-o"]
        Path(path).unlink(missing_ok=True)
        if subprocess.run([*command, path, "true"]).returncode:
            print(f"seeds: going on without {path}, since perf cannot record it here")
        else:
            write(f"{path}-pipe", subprocess.check_output([*command, "-", "true"]))


def waits():
    case = WallClock()
    case.write = lambda path, content: None
    case.begin(waiter=101, holder=102, writer=103)
    case.run_in("writer", "main;compute", 0, 4)
    case.wake("holder", 1, 3, "writer", "main;send")
    case.wait("holder", "main;fetch", 1, 3, 4.5, call=0, file=bytes(range(56)))
    case.wake("waiter", 0, 5, "holder", "main;hold", context=2)
    case.wait("waiter", "main;lock", 0, 5)
    return case.recording


def interpreted():
    r = p.Recording()
    r.mmap("//anon", 0x10000, 0x10000)
    r.python_line(1, "f", "a.py", 3)
    r.code("early", 0x10000, 0x100, lines=[(0, 1, "a.js"), (8, 2, "")])
    r.sample([0x10009, 0x10101], python=[[1, 1], [1]], python_flags=4)
    r.records += [p.ROUND] * 2
    r.code("late", 0x10000, 0x200, time=1)
    return r


def jit_dump():
    lines = p.words(0x1000, 1, 0x1040, 7) + b"a.js\0"
    load = p.words(0, 0x1000, 0x1000, 16, 1) + b"f\0"
    move = p.words(0, 0, 0x1000, 0x2000, 16, 1)
    return struct.pack("<6I2Q", 0x4a695444, 1, 40, 62, 0, 1, 0, 0) + b"".join(
        struct.pack("<IIQ", kind, 16 + len(body), 5) + body for kind, body in ((2, lines), (0, load), (1, move)))


def main():
    # Memory in which every pointer, length and flag is one number gets a walk through all of its steps.
    for version in range(4):
        write(f"corpus/python/{version}", struct.pack("<4I", version, 0, 0x64, 0x64) + bytes(4) + p.words(0x64) * 64)
    write("corpus/jit_map/dump", jit_dump())
    write("corpus/perfdata/interpreted", interpreted().file())
    write("root/tmp/perf-100.map", JIT_MAP)
    write("root/proc/kallsyms", KALLSYMS)
    write("corpus/jit_map/map", JIT_MAP)
    write("corpus/jit_map/kallsyms", KALLSYMS)
    write("corpus/filter/all", FILTER)
    programs = {arch: compile_fixture("calls.c", name=f"root/{arch}",
                                      compiler=shutil.which(f"{arch}-linux-gnu-gcc") or "gcc")
                for arch in ("x86_64", "aarch64")}
    for arch in programs:
        write(f"corpus/elf_table/{arch}", Path(f"root/{arch}").read_bytes())
    usual, dwarf = p.USUAL | p.IDENTIFIER, p.USUAL | p.REGS_USER | p.STACK_USER
    for name, arch, *events in (
            ("wall", "x86_64", p.Event(fields=usual | p.WEIGHT), p.Event(fields=usual | p.CPU)),
            ("group", "x86_64", p.Event(fields=p.USUAL | p.ID | p.READ, read_format=12)),
            ("link", "aarch64", p.Event(fields=p.USUAL | p.REGS_USER, registers=1 << 30)),
            ("dwarf-x86", "x86_64", p.Event(fields=dwarf, registers=2**24 - 1)),
            ("dwarf-arm", "aarch64", p.Event(fields=dwarf, registers=2**33 - 1))):
        r = recording(programs[arch], arch, *events)
        write(f"corpus/perfdata/{name}", r.file())
        write(f"corpus/perfdata/{name}-pipe", r.pipe())
        r.records = [p.record(81, subprocess.check_output(["zstd"], input=b"".join(r.records)))]
        write(f"corpus/perfdata/{name}-zstd", r.pipe())
    write("corpus/perfdata/waits-pipe", waits().pipe())
    record_with_stock_perf()


main()
