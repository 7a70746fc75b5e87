# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""pmutap script, against perf script on the same files."""

import struct
import subprocess

from common import Case, compile_fixture, need
from perfdata import (ADDR, BLOCKED, CALLCHAIN, CGROUP, CPU, IDENTIFIER, PID, RAW, SECOND, USUAL, WEIGHT,
                      Event, words)

FORMAT = """name: knock
ID: 7
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;

\tfield:__data_loc char[] who;\toffset:8;\tsize:4;\tsigned:1;
\tfield:int times;\toffset:12;\tsize:4;\tsigned:1;
\tfield:unsigned long site;\toffset:16;\tsize:8;\tsigned:0;

print fmt: "who=%s times=%d site=%pS", __get_str(who), REC->times, (void *)REC->site
""".encode()


def tracing_data():
    return (b"\x17\x08\x44tracing0.6\0\0\x08" + struct.pack("<I", 4096) + b"header_page\0" + words(0) +
            b"header_event\0" + words(0) + struct.pack("<II", 0, 1) + b"door\0" + struct.pack("<I", 1) +
            words(len(FORMAT)) + FORMAT + struct.pack("<IIQ", 0, 0, 0))


class AsPerf(Case):
    def both(self, *arguments):
        """perf's versions differ in the padding of a tid, and in which address of a caller they give."""
        need("perf")
        ours = self.pmutap("script", "--no-inline", *arguments)
        perfs = subprocess.run(["perf", "script", "-i", "perf.data", "--no-inline", *arguments], check=True,
                               capture_output=True, text=True).stdout
        fields = [[line.split()[line[:1] == "\t":] for line in text.splitlines()] for text in (ours, perfs)]
        self.assertEqual(*fields)
        self.assertEqual(*([line[:1] for line in text.splitlines()] for text in (ours, perfs)))
        return ours

    def record(self, fields):
        program = compile_fixture("calls.c")
        self.start_with(program, Event(fields=fields | IDENTIFIER), Event("page-faults", fields | IDENTIFIER, config=2))
        self.recording.sample(program.chain("main;outer"), period=250, time=5 * SECOND + 1234, cpu=3)
        self.recording.comm("two words", tid=101, time=6 * SECOND)
        self.recording.sample([program.at("main")], period=1, tid=101, event=1, time=7 * SECOND)
        return program

    def test_call_chains(self):
        program = self.record(USUAL | CPU)
        self.assertEqual(self.both().splitlines()[:4], [
            "app   100 [003]     5.000001:        250   cpu-clock: ",
            f"\t{program.symbols['outer'] + 1:16x} outer+0x1 ({program.path})",
            f"\t{program.symbols['main'] + 1:16x} main+0x1 ({program.path})", ""])
        for arguments in ("-F comm,pid,tid,time,ip,sym", "-F +pid", "-F -period", "-G", "--ns", "--max-stack 1",
                          "--reltime", "-F tid,ip,dso", "-F event,period", "--tid 101", "-S outer"):
            with self.subTest(arguments):
                self.both(*arguments.split())

    def test_flat_samples(self):
        program = self.record(USUAL & ~CALLCHAIN | ADDR)
        self.assertEqual(self.both().splitlines()[0], "             app   100     5.000001:        250   cpu-clock: "
                         f" {program['outer']:16x} outer+0x1 ({program.path})")
        self.both("-F", "comm,addr")
        self.both("-F", "hw:ip", "-F", "sw:comm,time")


class Own(Case):
    def test_inlined_frames_and_lines(self):
        program = compile_fixture("calls.c")
        self.start_with(program).sample([program["outer"]])
        self.assertRegex(self.pmutap("script", "-F", "ip,sym,srcline"),
                         r"innermost \(inlined\)\n  calls.c:11\n.* middle \(inlined\)\n  calls.c:16\n.* outer\n  calls.c:27\n")

    def test_without_a_chain_the_line_is_the_inlined_one(self):
        program = compile_fixture("calls.c")
        for fields, *options in (USUAL & ~CALLCHAIN,), (USUAL, "-G"):
            self.start_with(program, Event(fields=fields)).sample([program["outer"]])
            self.assertRegex(self.pmutap("script", "-F", "ip,sym,srcline", *options), r"^ +\w+ outer\n  calls.c:11\n$")

    def test_names_cannot_add_lines_or_pass_for_comments(self):
        self.start(names=["a\x1b[2Jb"])
        self.recording.comm("# x\n\t1 y")
        self.add(["a\x1b[2Jb"])
        self.assertEqual(self.pmutap("script", "-F", "comm,ip,sym").split("\n"),
                         [r"\x23 x\x0a\x091 y ", "\t           10001 a\\x1b[2Jb", "", ""])

    def test_states_and_cgroups(self):
        self.start(Event("wall-clock", USUAL | WEIGHT | CGROUP))
        self.recording.cgroup(9, "/a/b")
        self.add("main", state=BLOCKED, cgroup=9)
        self.assertEqual(self.pmutap("script", "-F", "state,cgroup").split(), ["blocked", "/a/b"])

    def test_code_that_is_named_after_its_samples(self):
        self.start(version="pmutap")
        self.recording.sample([0x20001], time=2 * SECOND)
        self.recording.records += [b"D\0\0\0\0\0\x08\0"] * 3
        self.recording.code("late", 0x20000, 0x10)
        self.assertIn(" late+0x1 ", self.pmutap("script"))
        self.assertEqual(self.folded("-S", "late"), {"app;late": 1000})

    def test_a_deferred_chain_is_joined_to_its_sample(self):
        self.start()
        self.recording.sample(kernel=[self.with_kernel("sys_read")["sys_read"]], cookie=5)
        self.recording.deferred(5, self.chain("main;leaf"))
        self.assertEqual(self.pmutap("script", "-F", "ip,sym").split()[1::2], ["sys_read", "leaf", "main"])

    def knock(self, who=b"me\0\0", place=24):
        self.start(Event("door:knock", USUAL & ~CALLCHAIN | RAW, type=2, config=7))
        site = self.with_kernel("hall")["hall"]
        self.recording.more_features[1] = tracing_data()
        self.add("main", raw=struct.pack("<HxxiHHiQ", 7, PID, place, len(who), -3, site) + who)

    def test_a_tracepoints_fields(self):
        self.knock(b"\n\x1b\0\0")
        self.assertEqual(self.pmutap("script", "-F", "event,trace"), "door:knock: who=\\x0a\\x1b times=-3 site=hall+0x1\n")

    def test_fields_that_lie_outside_their_sample(self):
        self.knock(place=0xfff0)
        self.assertRegex(self.pmutap("script", "-F", "trace"), "^who= times=-3")
        self.add("main", raw=struct.pack("<Hxx", 7))
        self.assertEqual(self.pmutap("script", "-F", "trace").splitlines()[1], "")
        self.assertIn("lacks the fields of door:knock", self.said)

    def test_wrong_fields(self):
        self.start()
        self.add("main")
        self.refused("no field 'sim'; it has comm", "-F", "sim", command="script", status=2)
        self.refused(r"perf script -i perf.data -F \+brstack", "-F", "ip,brstack", command="script", status=2)
        self.pmutap("script", "-F", "+cpu")
        self.assertIn("have no cpu; record with --sample-cpu", self.said)
        self.pmutap("script", "-F", "trace")
        self.assertIn("cpu-clock have no trace; tracepoints have it", self.said)
        self.pmutap("script", "-F", "trace:trace")
        self.assertNotIn("no trace", self.said)
