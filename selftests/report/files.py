# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""perf.data in each of its forms, and damaged in each way."""

import gzip
import os
import random
import struct
import subprocess

from common import Binary, Case, compile_fixture, need, output
from perfdata import ROUND, USER, record, words

WHOLE = {"app;main;leaf": 20, "app;main;work": 20}


class Recorded(Case):
    def setUp(self):
        super().setUp()
        self.start()
        for _ in range(20):
            self.add("main;leaf", 1)
            self.add("main;work", 1)
            self.recording.records.append(ROUND)


class Forms(Recorded):
    def test_both_forms_come_from_a_file_or_a_pipe(self):
        for data in self.recording.file(), self.recording.pipe():
            self.assertEqual(self.folded(data=data), WHOLE)
            self.assertEqual(self.folded("-i", "-", data=b"", input=data), WHOLE)
            self.assertEqual(self.said, "")

    def test_a_record_may_span_compressed_ones(self):
        need("zstd")
        packed = subprocess.run(["zstd", "-c"], input=b"".join(self.recording.records),
                                stdout=subprocess.PIPE, check=True).stdout
        pieces = [packed[at:at + 37] for at in range(0, len(packed), 37)]
        self.recording.records = [record(81, piece) for piece in pieces]
        self.assertEqual(self.folded(), WHOLE)
        self.recording.records = [record(83, words(len(piece)) + piece.ljust(40, b"\0"))
                                  for piece in pieces]
        self.assertEqual(self.folded(), WHOLE)
        self.recording.records.append(record(81, b"not zstd"))
        self.assertEqual(self.folded(), WHOLE)
        self.assertIn("bad compressed data", self.said)

    def test_what_other_tools_add_is_passed_over(self):
        self.recording.records[3:3] = [record(200, bytes(24)), record(40, bytes(24)),
                                       record(66, words(16)) + b"\xff" * 16,
                                       record(71, words(9, 0, 0, 0, 0)) + b"\xff" * 9]
        self.assertEqual(self.folded(), WHOLE)
        self.assertEqual(self.said, "")


class Damage(Recorded):
    def test_all_that_a_killed_recorder_wrote_is_recovered(self):
        data = bytearray(self.recording.file(finished=False) + record(9, bytes(64))[:20])
        for size_so_far in 0, 200:
            data[48:56] = words(size_so_far)
            self.assertEqual(self.folded(data=bytes(data)), WHOLE)
            self.assertRegex(self.said, "unfinished: its recorder was killed.*recovered 40 samples")

    def test_a_file_cut_anywhere_is_explained(self):
        data = self.recording.file()
        first = data.index(self.recording.records[2]) + len(self.recording.records[2])
        for size in [*range(1, first, 13), *range(first, len(data), 97), len(data) - 1]:
            self.pmutap("report", data=data[:size], status=0 if size >= first else 1)
            self.assertIn("cut short", self.said)

    def test_samples_before_a_broken_record_are_kept(self):
        self.recording.records.insert(8, struct.pack("<IHH", 9, 0, 3))
        self.assertEqual(self.folded(), {"app;main;leaf": 2, "app;main;work": 2})
        self.assertRegex(self.said, r"corrupt at byte \d+ .*recovered the 4 samples")

    def test_records_that_lie_about_their_contents_are_skipped(self):
        self.recording.records[4:4] = [
            record(9, words(1, 1, 1, 1, 2**61 + 1, 5), USER), record(9, b"", USER),
            record(10, b"x" * 96, USER), record(3, b"x" * 24), record(7, b""), record(67, b"x")]
        self.assertEqual(self.folded(), WHOLE)
        self.assertIn("skipped 6 malformed records", self.said)

    def test_other_files_are_named_for_what_they_are(self):
        data = self.recording.file()
        for pattern, content in (("is empty", b""), ("not a perf.data", b"main;leaf 20\n" * 20),
                                 ("ELF binary", b"\x7fELF" + bytes(200)),
                                 ("other byte order", data[7::-1] + data[8:]),
                                 ("gzip", gzip.compress(data)),
                                 ("events are unknown", data[:16] + words(0) + data[24:]),
                                 ("events are unknown", data[:32] + words(144 << 50) + data[40:])):
            self.refused(pattern, data=content)
        self.refused("there is no absent", "-i", "absent")
        self.refused("is a directory", "-i", ".")
        self.refused("has no samples", data=self.start().file())

    def test_no_changed_byte_causes_a_crash(self):
        choose = random.Random(7)
        for form in [self.recording.file(), self.recording.pipe()] * 60:
            data = bytearray(form)
            for _ in range(4):
                data[choose.randrange(choose.choice((400, len(data))))] = choose.choice((0, 1, 9, 255))
            done = subprocess.run([os.environ["PMUTAP"], "report", "-i", "-"], input=data,
                                  capture_output=True)
            self.assertIn(done.returncode, (0, 1))
            self.assertTrue(done.stdout or b"error" in done.stderr)

    def test_a_failed_write_is_an_error(self):
        self.refused("No space left", "--format", "svg", "-o", "/dev/full", command="export")
        self.refused("the recording itself", "--format", "svg", "-o", "./perf.data",
                     command="export", status=2)


class Perf(Case):
    def test_self_and_total_agree_with_perf_report(self):
        need("perf")
        program, cli = compile_fixture("calls.c"), Binary(os.environ["PMUTAP"], 0x7f0000000000)
        recording = self.start_with(program)
        cli.map_into(recording)
        choose = random.Random(2)
        places = [program[name] for name in ("main", "outer", "hidden")] + [
            cli[name] for name in ("dict_get", "tree_build", "table_build", "xmalloc")]
        for _ in range(500):
            recording.sample(choose.choices(places, k=choose.randint(1, 6)),
                             period=choose.randint(1, 9999))
        ours = {tuple(row) for row in self.rows()}
        lines = output("perf", "report", "--stdio", "-q", "--children", "--no-inline", "-g", "none",
                       "-s", "dso,sym").replace("%", "").splitlines()
        theirs = {(own, total, file, name) for total, own, file, _, name in
                  (line.split() for line in lines if line.strip())}
        self.assertEqual(len(ours), len(places))
        self.assertEqual(ours, theirs)
