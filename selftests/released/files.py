# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""Each kind of file that a release wrote opens whole: as stock perf read it when it was made."""

import csv
import os
import re
import subprocess
import unittest
from collections import Counter
from pathlib import Path

RELEASES = sorted((Path(__file__).resolve().parent / "data").iterdir())
KINDS = {"flat", "chains", "dwarf", "group", "wall", "aggregated", "overwrite", "kernel", "without-module",
         "pipe", "rotated-1", "rotated-2", "killed"}
# The workload's own functions. The C library and the shell are not in the cache that was kept.
OWN = ("sixty", "thirty", "ten")
STATES = {1: "running", 2: "runnable", 3: "blocked"}


def pmutap(file, *arguments):
    done = subprocess.run([os.environ["PMUTAP"], *arguments, "-i", file], capture_output=True, check=True,
                          env={**os.environ, "PERF_BUILDID_DIR": str(file.parent / "cache")})
    return done.stdout.decode(errors="replace"), done.stderr.decode()


def by_perf(file):
    """Samples, period, state and function."""
    lines = file.with_suffix(".perf").read_text().splitlines()
    return [(int(n), int(period), int(state), name) for n, period, state, name in map(str.split, lines)]


def by_report(file, *options):
    """Samples and period for each function, over all events."""
    table, _ = pmutap(file, "report", "-t", ",", "-n", "--show-total-period", "--no-children", "-s", "function",
                      *options)
    samples, periods = Counter(), Counter()
    for row in csv.reader(line for line in table.splitlines() if line and line[0] != "#"):
        samples[row[-1]] += int(row[-3])
        periods[row[-1]] += int(row[-2])
    return samples, periods


class Released(unittest.TestCase):
    def each(self, *kinds):
        for release in RELEASES:
            for kind in kinds or sorted(KINDS):
                yield release / f"{kind}.data"

    def test_every_sample_is_read(self):
        for file in self.each():
            samples, periods = by_report(file)
            self.assertEqual(samples.total(), sum(row[0] for row in by_perf(file)), file)
            self.assertEqual(periods.total(), sum(row[1] for row in by_perf(file)), file)

    def test_names_come_from_the_cache(self):
        for file in self.each():
            wanted = Counter()
            for _, period, _, name in by_perf(file):
                if name in OWN or (file.stem == "kernel" and name != "[unknown]"):
                    wanted[name] += period
            _, periods = by_report(file)
            self.assertTrue(wanted, file)
            self.assertEqual({name: periods[name] for name in wanted}, wanted, file)

    def test_stacks_lead_to_main(self):
        for file in self.each("chains", "dwarf", "wall", "aggregated", "without-module", "pipe"):
            folded, _ = pmutap(file, "export", "--format", "folded", "--no-inline")
            self.assertEqual(sum(map(int, re.findall(r"(?m);main;sixty (\d+)$", folded))),
                             sum(row[1] for row in by_perf(file) if row[3] == "sixty"), file)

    def test_waits_keep_their_states(self):
        for file in self.each("wall"):
            for state in {row[2] for row in by_perf(file)} | {1, 3}:
                self.assertEqual(by_report(file, "--state", STATES[state])[1].total(),
                                 sum(row[1] for row in by_perf(file) if row[2] == state), file)

    def test_only_the_killed_recorders_file_is_called_damaged(self):
        for file in self.each():
            _, said = pmutap(file, "report")
            self.assertEqual(bool(re.search("killed|damaged|cut short|corrupt", said.replace(str(file), ""))),
                             file.stem == "killed", said)

    def test_every_export_is_written(self):
        for file in self.each():
            for form, start in ("svg", "<"), ("speedscope", "{"), ("pprof", "\x1f"):
                self.assertEqual(pmutap(file, "export", "--format", form, "-o", "-")[0][:1], start, file)
