# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""Which samples make one profile, and what each weighs."""

from common import Case, compile_fixture
from perfdata import (ADDR, EXCLUDE_KERNEL, FREQUENCY, ID, IDENTIFIER, INHERIT, IP, KERNEL, PERIOD,
                      PID, RAW, READ, SECOND, USUAL, Event, record, words)

SEVERAL = USUAL | IDENTIFIER


class Events(Case):
    def test_each_event_has_its_own_table(self):
        for field in ID, IDENTIFIER:
            self.start(Event("cycles:u", USUAL | field, type=0),
                       Event("page-faults", USUAL | field, config=2))
            self.add("main", 5)
            self.add("leaf", 7, event=1)
            self.assertEqual([row[-1] for row in self.rows()], ["main", "leaf"])
            self.assertEqual(self.folded("-e", "page-faults"), {"app;leaf": 7})
            self.assertEqual(self.folded("-e", "cycles"), {"app;main": 5})
            self.assertEqual(self.folded(), {"app;main": 5})
            self.assertIn("such as page-faults, with -e", self.said)
            self.refused("no event 'cycle', only cycles:u, page-faults", "-e", "cycle")

    def test_a_sample_that_reads_its_group_counts_for_each_member(self):
        both = {"fields": USUAL | ID | READ, "read_format": 4 | 8}
        self.start(Event("leader", **both), Event("member", config=2, **both))
        self.add("main", counts=(10, 3))
        self.add("leaf", counts=(25, 3))
        self.add("work", counts=(30, 9))
        self.assertEqual(self.folded("-e", "leader"), {"app;main": 10, "app;leaf": 15, "app;work": 5})
        self.assertEqual(self.folded("-e", "member"), {"app;main": 3, "app;work": 6})

    def test_a_fixed_period_need_not_be_in_the_sample(self):
        self.start(Event(fields=USUAL & ~PERIOD))
        self.add("main", 5)
        self.assertEqual(self.folded(), {"app;main": 1000})

    def test_inherited_counts_are_each_threads_own(self):
        self.start(Event("leader", USUAL | ID | READ, read_format=4 | 8, flags=INHERIT)).fork(PID, 101)
        for tid, name, count in (PID, "main", 50), (101, "work", 7), (PID, "main", 60), (101, "work", 9):
            self.add(name, counts=[count], tid=tid)
        self.assertEqual(self.folded(), {"app;main": 60, "app;work": 9})

    def test_a_clocks_frequency_gives_the_period(self):
        self.start(Event(fields=USUAL & ~PERIOD, flags=FREQUENCY, rate=250))
        self.add("main")
        self.assertEqual(self.folded(), {"app;main": 4_000_000})

    def test_a_period_that_is_not_known_gives_no_total(self):
        self.start(Event("cycles", USUAL & ~PERIOD, type=0, flags=FREQUENCY))
        self.add("main")
        self.assertEqual(self.pmutap("report").splitlines()[0], "# cycles: 1 samples")
        self.assertIn("each weighs one; record without --no-period", self.said)

    def test_a_chain_will_do_for_the_address(self):
        self.start(Event(fields=USUAL & ~IP))
        self.add("main;leaf")
        self.assertEqual(self.folded(), {"app;main;leaf": 1000})

    def test_events_that_the_recording_does_not_name(self):
        for name, how in (("cache-misses", dict(type=0, config=3)),
                          ("ref-cycles:u", dict(type=0, config=8 << 32 | 9, flags=EXCLUDE_KERNEL)),
                          ("major-faults", dict(config=6)), ("tracepoint-316", dict(type=2, config=316)),
                          ("dTLB-store-misses", dict(type=3, config=0x10103)),
                          ("LLC-loads", dict(type=3, config=2)), ("r3c", dict(type=4, config=0x3c)),
                          ("type0/config=0x63/", dict(type=0, config=99))):
            self.start(Event(**how)).features = dict
            self.add("main")
            self.assertRegex(self.pmutap("report", data=self.recording.pipe()), f"^# {name}: 1 samples")

    def test_tracepoints_and_faults_with_their_data(self):
        self.start(Event("sched:sched_switch", SEVERAL | RAW, type=2, config=316),
                   Event("page-faults", SEVERAL | ADDR, config=2))
        tracing = b"\x17\x08Dtracing0.6".ljust(80000, b"\xff")
        self.add("main;work", 1, raw=b"\xff" * 68)
        self.add("main;leaf", 3, event=1)
        piped = self.recording.pipe()
        piped = piped[:16] + record(66, words(len(tracing))) + tracing + piped[16:]
        self.recording.more_features[1] = tracing
        for data in piped, self.recording.file():
            self.assertEqual(self.folded("-e", "sched:sched_switch", data=data), {"app;main;work": 1})
            self.assertEqual(self.folded("-e", "page-faults", data=data), {"app;main;leaf": 3})
            self.assertEqual(self.said, "")

    def test_each_wanted_event_is_shown(self):
        self.start(*(Event(name, SEVERAL, config=2) for name in "abc"))
        for event, name in enumerate(("main", "work", "leaf")):
            self.add(name, event=event)
        self.assertEqual([row[-1] for row in self.rows("-e", "a", "-e", "c")], ["main", "leaf"])
        self.refused("no event 'd', only a, b, c", "-e", "d", "-e", "a")

    def test_a_summed_sample_counts_for_all_that_it_stands_for(self):
        self.start()
        self.add("main", 9000, summed=(9, 2 * SECOND))
        self.assertEqual(self.rows("-n"), [["100.00", "100.00", "9", "[JIT]", "main"]])
        self.rows("--time", "+0,+1")
        self.assertIn("is aggregated", self.said)


class KindsOfCore(Case):
    def record(self, *events):
        self.start(*(Event(name, SEVERAL, type=kind, config=config) for name, kind, config in events))
        self.add("main;work", 30)
        self.add("main;leaf", 10, event=1)

    def test_they_are_one_profile(self):
        for whole, *events in (
                ("cycles:P", ("cpu_core/cycles/P", 0, 4 << 32), ("cpu_atom/cycles/P", 0, 10 << 32)),
                ("cycles:u", ("cpu_core/cycles:u/", 0, 4 << 32), ("cpu_atom/cycles:u/", 0, 8 << 32)),
                ("cycles", ("cycles", 0, 8 << 32), ("cycles", 0, 9 << 32)),
                ("inst_retired", ("armv8_cortex_a53/inst_retired/", 8, 8),
                 ("armv8_cortex_a72/inst_retired/", 9, 8))):
            self.record(*events)
            self.assertEqual(self.folded(), {"app;main;work": 30, "app;main;leaf": 10})
            self.assertEqual(self.said, "")
            self.assertRegex(self.pmutap("report", "-e", whole), f"^# {whole}: 2 samples, 40 events\n")

    def test_each_kind_has_its_share_and_can_be_chosen(self):
        self.record(("cpu_core/cycles/P", 0, 4 << 32), ("cpu_atom/cycles/P", 0, 10 << 32))
        self.assertEqual(self.pmutap("report").splitlines()[1:3],
                         ["#  75.00% cpu_core/cycles/P", "#  25.00% cpu_atom/cycles/P"])
        self.assertEqual(self.folded("-e", "cpu_core/cycles/"), {"app;main;work": 30})
        self.assertEqual(self.folded("-e", "cpu_atom"), {"app;main;leaf": 10})

    def test_what_only_looks_alike_stays_apart(self):
        for events in ((("cycles", 0, 0), ("cycles", 0, 0)),
                       (("cpu_core/cycles/u", 0, 4 << 32), ("cpu_atom/cycles/k", 0, 8 << 32)),
                       (("cpu_core/event=0x9c/", 4, 0x9c), ("cpu_atom/event=0x9c/", 8, 0x9c)),
                       (("arm_dsu_0/cycles/", 11, 17), ("armv8_pmuv3/cycles/", 8, 17))):
            self.record(*events)
            self.assertEqual(self.folded(), {"app;main;work": 30})
            self.assertIn("choose another event", self.said)


class SeveralRecordings(Case):
    def save(self, name):
        self.write(name, self.recording.file())

    def setUp(self):
        super().setUp()
        self.start()
        self.add("main;work", 1, time=10 * SECOND)
        self.add("main;leaf", 2, time=11 * SECOND)
        self.save("first")
        self.start(Event("page-faults", SEVERAL, config=2), Event(fields=SEVERAL))
        self.add("main;leaf", 4, time=19 * SECOND, event=1)
        self.add("main;left", 8, time=20 * SECOND, event=1)
        self.save("second")

    def test_they_are_added_up_by_the_names_of_their_events(self):
        for arguments in ["-i", "first", "-i", "second"], ["second", "first"], ["-i", "-", "second"]:
            with open("first") as first:
                self.assertEqual(self.folded(*arguments, stdin=first),
                                 {"app;main;work": 1, "app;main;leaf": 6, "app;main;left": 8})
            self.assertEqual(self.said, "")
        self.assertEqual(self.rows("--diff", "first", "--diff", "second", "first", "-s", "sym")[0],
                         ["53.33", "0.00", "-53.33", "-8", "-100.00", "left"])

    def test_a_time_is_of_them_all(self):
        for span in "+0.5,+9.5", "5%-95%":
            for files in ["first", "second"], ["second", "first"], ["-", "first"]:
                with open("second") as second:
                    self.assertEqual(self.folded("--time", span, *files, stdin=second),
                                     {"app;main;leaf": 6})

    def test_each_has_its_own_processes_and_kernel(self):
        for name, text in ("a", 0xffffffff81000000), ("b", 0xffffffff81000100):
            program = compile_fixture("calls.c", f"-Dhidden=in_{name}", name=f"program_{name}")
            self.cache(name.encode() * 20, "kallsyms", f"{text:x} T _text\n{text + 0x100:x} T {name}1\n"
                                                       f"{text + 0x200:x} T {name}2\n")
            recording = self.start_with(program)
            recording.build_ids.append(("[kernel.kallsyms]", name.encode() * 20, KERNEL))
            recording.kernel_mmap("[kernel.kallsyms]_text", text, 0x1000, text)
            recording.sample([program[f"in_{name}"]], [0xffffffff81000210])
            recording.sample([0x10001])
            self.save(name)
        self.assertEqual(self.folded("first", "a", "b", "a"), {
            "app;[JIT];[JIT]": 3, "app;in_a;a2": 2000, "app;in_b;b1": 1000, "app;[unknown]": 3000})

    def test_nothing_is_dropped_in_silence(self):
        for data in self.recording.file(), self.recording.pipe():
            self.assertEqual(sum(self.folded(data=data * 2).values()), 12)
            self.assertIn(f"second recording at byte {len(data)}, which was not read", self.said)
        self.folded("--time", "1,2", "--time", "19,20")
        self.assertIn("--time takes one value; using only the last", self.said)
        self.refused("there is no third", "first", "third")
        self.refused("the recording itself", "--format", "svg", "-o", "second", "first", "second",
                     command="export", status=2)
