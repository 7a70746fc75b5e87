# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""The runner and the shell library count a case as passed only when it has."""

import os
import subprocess
import sys
import unittest

sys.path.insert(0, os.environ["PMUTAP_SRC"] + "/scripts")
from testbed import console, skips, tap
from testbed.arch import ARM64, X86_64
from testbed.machine import Machine


def verdicts(log, status=0):
    return [case.verdict.value for case in tap.parse(log, status)]


def shell(body):
    done = subprocess.run(["bash", "-c", f'. "$PMUTAP_SRC/selftests/lib/tap.sh"; {body}; tap_main'],
                          capture_output=True, text=True)
    return verdicts(done.stdout, done.returncode)


class Verdicts(unittest.TestCase):
    def test_each_case_counts(self):
        self.assertEqual(verdicts("1..3\nok 1 a\nnot ok 2 b\nok 3 c # SKIP no PMU\n", 1),
                         ["passed", "failed", "skipped"])

    def test_a_skip_fails_unless_the_guest_is_known_to_lack_that(self):
        for reason, machine, verdict in (
                ("needs a PMU", Machine(X86_64, "6.12"), "skipped"),
                ("needs a PMU", Machine(X86_64, "6.12", pmu="intel"), "failed"),
                ("needs a PMU", Machine(ARM64, "6.12"), "failed"),
                ("needs 2 CPUs", Machine(X86_64, "6.12"), "failed"),
                ("needs tmux", None, "skipped")):
            with self.subTest(reason=reason, machine=machine):
                case, = tap.parse(f"1..1\nok 1 a # SKIP {reason}\n", 0)
                self.assertEqual(skips.judge(case, machine).verdict.value, verdict)

    def test_silence_fails(self):
        self.assertEqual(verdicts(""), ["failed"])
        self.assertEqual(verdicts("1..0\n"), ["failed"])

    def test_stopping_early_fails(self):
        self.assertEqual(verdicts("1..2\nok 1 a\n"), ["passed", "failed"])

    def test_a_bad_exit_fails(self):
        self.assertEqual(verdicts("1..1\nok 1 a\n", 139), ["passed", "failed"])

    def test_shell_cases_fail_wherever_the_check_is(self):
        for body in ("false; true", "false | true", "echo $(fail no)", "expect_eq 1 2",
                     "expect_between 1 2 ''", "expect_between 1 2 2.5", "expect_match ^b ab",
                     "expect_status 1 true"):
            with self.subTest(body):
                self.assertEqual(shell(f"test_a() {{ {body}; }}; test_b() {{ true; }}"),
                                 ["failed", "passed"])

    def test_shell_setup_decides_for_all(self):
        cases = "test_a() { true; }; test_b() { true; }"
        self.assertEqual(shell(f"setup_once() {{ false; }}; {cases}"), ["failed"] * 2)
        self.assertEqual(shell(f"setup_once() {{ skip no PMU; }}; {cases}"), ["skipped"] * 2)

    def test_the_kernels_complaints_are_recognised(self):
        for line in ("BUG: KASAN: slab-use-after-free in f+0x1/0x2",
                     "WARNING: possible circular locking dependency detected",
                     "watchdog: BUG: soft lockup - CPU#0 stuck for 22s! [a:1]",
                     "rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:",
                     "Uhhuh. NMI received for unknown reason 20 on CPU 1."):
            self.assertIn(line, console.complaint(f"[    1.0] fine\n[    2.000000] {line}\n"))
        self.assertIsNone(console.complaint("[    1.0] pmutap: loading out-of-tree module\n"))
