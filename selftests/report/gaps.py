# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""Every reader says what a recording lacks, whether pmutap or perf wrote it."""

import gzip
import json
import struct
from pathlib import Path

from common import Case
from perfdata import IDENTIFIER, PID, SECOND, USUAL, Event, record, words

DELIVERED, LOST_FULL, FILTERED_MODE, SKIPPED_IDLE, SKIPPED_LATE, THROTTLED = 0, 1, 4, 11, 12, 13
ENABLED, RUNNING, THROTTLES, INHERIT_FAILURES, LOST_SIDEBAND, NO_ROOM = range(32, 38)
RING_AT_LIMIT, RING_LOCKED, MAP_AT_LIMIT = 2, 4, 8
MS = SECOND // 1000


class Gaps(Case):
    def setUp(self):
        super().setUp()
        self.start(Event("cpu-clock", USUAL | IDENTIFIER),
                   Event("cycles", USUAL | IDENTIFIER, type=0))
        for _ in range(20):
            self.add("main;leaf", 10 * MS)
            self.add("main;leaf", event=1)

    def state(self, counts, event=0, budget=250000, flags=0):
        body = (b"ptapgaps" + words(event + 1, 4096) + struct.pack("<II", budget, flags) +
                words(*(counts.get(n, 0) for n in range(39))))
        self.recording.records.append(record(78, body))

    def stale(self, start, end):
        self.recording.records.append(record(78, b"ptapstal" + words(1, start, end)))

    def report(self, *arguments):
        self.pmutap("report", *arguments)
        return self.said

    def test_what_was_not_wanted_is_no_gap(self):
        self.state({DELIVERED: 20, FILTERED_MODE: 50, SKIPPED_IDLE: 50})
        self.state({DELIVERED: 20, ENABLED: SECOND, RUNNING: SECOND + 5}, event=1)
        self.assertEqual(self.report(), "")

    def test_a_throttled_second_is_accounted_for(self):
        for _ in range(2):
            self.state({DELIVERED: 10, THROTTLED: 40, THROTTLES: 3})
        self.assertRegex(self.report(), r"throttled 6 times for cpu-clock, which skipped 80 periods "
                                        r"\(80.0%, about 800.00 ms\).*--budget above 25%")

    def test_every_format_says_it(self):
        self.state({DELIVERED: 20, ENABLED: SECOND, RUNNING: 570 * MS}, event=1)
        brief = "[gaps: 43% multiplexed out]"
        for name in "folded", "svg", "pprof", "speedscope":
            self.pmutap("export", "-e", "cycles", "--format", name, "-o", name)
            self.assertIn("cycles had no counter for 43.0% of the time", self.said)
        self.assertIn(brief, Path("svg").read_text())
        self.assertIn(brief.encode(), gzip.decompress(Path("pprof").read_bytes()))
        self.assertIn(brief, json.loads(Path("speedscope").read_text())["name"])
        self.assertNotIn("gaps", self.pmutap("export", "-e", "cpu-clock", "--format", "speedscope"))

    def test_a_difference_says_whose_time_is_incomplete(self):
        self.write("old.data", self.recording.file())
        self.assertEqual(self.report("--diff", "old.data"), "")
        self.state({DELIVERED: 20, SKIPPED_LATE: 60})
        self.assertIn("perf.data [gaps: 75% late]: Change and Relative count only", self.report("--diff", "old.data"))
        self.assertNotIn("old.data", self.said)

    def test_a_difference_names_the_file_in_each_warning(self):
        whole = self.recording.file()
        self.state({DELIVERED: 20, SKIPPED_LATE: 60, LOST_SIDEBAND: 9})
        self.write("old.data", self.recording.file())
        self.write("new.data", whole)
        said = self.report("--diff", "old.data", "new.data")
        self.assertIn("60 periods of cpu-clock in old.data ", said)
        self.assertIn("warning: old.data: 9 records of processes and mappings were lost", said)
        self.assertNotIn("new.data", said)

    def test_a_pipe_has_them_too(self):
        self.state({DELIVERED: 20, SKIPPED_LATE: 5, INHERIT_FAILURES: 7})
        self.pmutap("report", data=self.recording.pipe())
        self.assertIn("5 periods of cpu-clock (20.0%, about 50.00 ms) have no sample", self.said)
        self.assertIn("7 new tasks went unobserved by cpu-clock", self.said)

    def test_a_loss_that_is_stated_is_not_counted_again(self):
        self.recording.lost(20)
        self.state({DELIVERED: 20, LOST_FULL: 20})
        self.assertRegex(self.report(), r"^.* 20 samples of cpu-clock \(50.0%.* ring of 4.0 KiB.*\n$")

    def test_advice_is_not_what_is_already_at_its_limit(self):
        counts = {DELIVERED: 20, LOST_FULL: 1, THROTTLED: 1, NO_ROOM: 1}
        self.state(counts)
        for advice in "(-m)", "--budget", "--aggregate=N", "(-c)":
            self.assertIn(advice, self.report())
        self.state(counts, budget=500000, flags=RING_AT_LIMIT | MAP_AT_LIMIT)
        self.assertNotRegex(self.report(), r"\(-m\)|--budget|--aggregate|-F|ulimit")
        self.state(counts, flags=RING_LOCKED)
        self.assertIn("ulimit -l", self.report())

    def test_samples_are_in_doubt_until_the_mappings_are_read_afresh(self):
        self.stale(2 * SECOND, 2**64 - 1)
        self.state({LOST_SIDEBAND: 9})
        for n in range(10):
            self.add("main", time=2 * SECOND + n)
        self.assertIn("9 records of processes and mappings were lost, so the samples taken "
                      "meanwhile (10, 20.0%)", self.report())
        self.stale(2 * SECOND, 2 * SECOND + 4)
        self.assertIn("meanwhile (5, 10.0%)", self.report())

    def test_perfs_throttling(self):
        for kind, time, stream in (5, 10, 7), (5, 11, 8), (6, 14, 7), (6, 13, 8), (5, 20, 7):
            self.recording.side_band(kind, words(SECOND + time * MS, 2, stream), PID, PID)
        self.assertRegex(self.report(), "throttled 3 times for cycles, for up to 6.00 ms in all.*"
                                        "perf_event_max_sample_rate")

    def test_perfs_two_accounts_of_one_loss(self):
        self.recording.lost(5)
        self.assertRegex(self.report(), r"5 records were lost \(20.0%\) .* cpu-clock.*names too")
        self.recording.side_band(13, words(5), PID, PID)
        self.recording.side_band(13, words(99), PID, PID, misc=1 << 15)
        self.assertRegex(self.report(), r"^.* 5 records were lost \(20.0%\).*\n$")

    def test_a_recording_with_no_samples_says_why(self):
        self.start(Event("cycles", type=0))
        self.state({ENABLED: SECOND})
        self.refused("cycles had no counter for 100.0% of the time")

    def test_a_short_record_is_malformed(self):
        self.recording.records.append(record(78, b"ptapgaps" + words(1, 2)))
        self.assertIn("skipped 1 malformed", self.report())
