# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""Sums, trees, filters and differences, on recordings whose every sample is known."""

import random
from collections import Counter

from common import Case, limit_memory
from perfdata import (BLOCKED, CPU, CUT_DEPTH, CUT_FAULT, PID, ROUND, RUNNABLE, RUNNING, SECOND, USUAL,
                      WEIGHT, Event)


class Sums(Case):
    def setUp(self):
        super().setUp()
        self.start()
        self.add("main;work;left;leaf", 500)
        self.add("main;work;right;leaf", 100)
        self.add("main;work;work;work", 150)
        self.add("main;work;work;work", 150)
        self.add("main", 100)

    def test_samples_weigh_their_period_and_recursion_counts_once(self):
        self.assertEqual(self.rows("-s", "function", "-n", "--show-total-period"), [
            ["60.00", "60.00", "2", "600", "leaf"],
            ["30.00", "90.00", "2", "300", "work"],
            ["10.00", "100.00", "1", "100", "main"],
            ["0.00", "50.00", "0", "0", "left"],
            ["0.00", "10.00", "0", "0", "right"]])
        self.assertEqual(self.said, "")

    def test_the_default_is_an_aligned_table(self):
        self.assertEqual(self.pmutap("report", "--limit", "2").splitlines(), [
            "# cpu-clock: 5 samples, 1.00 us",
            "#    Self     Total  File   Function",
            "   60.00%    60.00%  [JIT]  leaf",
            "   30.00%    90.00%  [JIT]  work",
            "# 3 more; --limit 0 shows all"])

    def test_order_and_limits(self):
        self.assertEqual([row[-1] for row in self.rows("--children", "--percent-limit", "55")],
                         ["main", "work", "leaf"])
        self.assertEqual(self.rows("--no-children", "-s", "sym"),
                         [["60.00", "leaf"], ["30.00", "work"], ["10.00", "main"]])

    def test_callers(self):
        self.assertEqual(self.rows("--callers", "leaf", "--depth", "2"), [
            ["60.00", "leaf"], ["50.00", "  left"], ["50.00", "    work"], ["10.00", "  right"],
            ["10.00", "    work"]])
        self.assertEqual(self.rows("--callers", "work"), [["90.00", "work"], ["90.00", "  main"]])

    def test_callees(self):
        self.assertEqual(self.rows("--callees", "work", "--percent-limit", "20"), [
            ["90.00", "0.00", "work"], ["50.00", "0.00", "  left"], ["50.00", "50.00", "    leaf"],
            ["30.00", "0.00", "  work"], ["30.00", "30.00", "    work"]])
        self.refused("no stack has a function 'loaf'", "--callees", "loaf")

    def test_a_part_of_a_name_will_do_if_it_fits_one_function(self):
        self.start(names=["add", "Cart<int>::add", "Cart<\x1b>::add"])
        self.add("add;Cart<int>::add", 1)
        self.add("add;Cart<int>::add", 1)
        self.add("add;Cart<\x1b>::add", 2)
        self.assertEqual(self.rows("--callers", "<int"), [["50.00", "Cart<int>::add"], ["50.00", "  add"]])
        self.assertEqual(self.rows("--callers", "add"), [["100.00", "add"]])
        self.refused(r"2 functions fit 'Cart'.*\n +Cart<int>::add\n +Cart<\\x1b>::add\n$",
                     "--callers", "Cart")

    def test_long_names_are_shown_without_their_template_arguments(self):
        long = "std::vector<std::pair<int, int>, " + "x" * 60 + " >"
        for full, short in ((f"{long}::push_back", "std::vector<...>::push_back"),
                            (f"Set<{long} >::operator<<", "Set<...>::operator<<"),
                            (f"std::operator< <{long} >", "std::operator< <...>"),
                            (f"call<&A::operator->, {long} >::f<T>", "call<...>::f<T>"),
                            (f"<{long} as Drop>::drop", "<std::vector<...> as Drop>::drop"),
                            ("py::<module>:/" + "x" * 80, None), (f"open<{long}", None),
                            ("std::vector<long>::size", None)):
            self.start(names=[full])
            self.add([full])
            for arguments in [], ["-g"], ["--callers", short or full]:
                self.assertIn(f"  {short or full}\n", self.pmutap("report", *arguments))
            self.assertIn(f"  {full}\n", self.pmutap("report", "--full-names"))
            self.assertEqual(self.rows()[0][-1], full)

    def test_a_function_is_preferred_to_templates_that_mention_it(self):
        names = ["shop::Cart::add", "shop::Cart::add_all", f"sort<shop::Cart::add, {'y' * 80}>"]
        self.start(names=names)
        self.add(names)
        self.assertEqual(self.rows("--callees", "Cart::add")[0][-1], names[0])
        self.assertEqual(self.rows("--callees", "yyy")[0][-1], names[2])

    def test_difference(self):
        self.write("before.data", self.recording.file())
        self.start()
        self.add("main;leaf", 20)
        self.add("main;right", 70)
        self.add("main", 10)
        self.assertEqual(self.rows("--diff", "before.data", "-s", "function"), [
            ["60.00", "20.00", "-40.00", "-580", "-96.67", "leaf"],
            ["30.00", "0.00", "-30.00", "-300", "-100.00", "work"],
            ["10.00", "10.00", "+0.00", "-90", "-90.00", "main"],
            ["0.00", "70.00", "+70.00", "+70", "new", "right"]])

    def test_a_share_that_rose_is_not_called_a_rise_in_time(self):
        self.write("before.data", self.recording.file())
        self.start()
        self.add("main;leaf", 390)
        self.add("main", 110)
        self.assertEqual(self.pmutap("report", "--diff", "before.data").splitlines()[2:5], [
            "#  Before     After    Points           Change   Relative  File   Function",
            "   30.00%     0.00%    -30.00          -300 ns   -100.00%  [JIT]  work",
            "   60.00%    78.00%    +18.00          -210 ns    -35.00%  [JIT]  leaf"])

    def test_different_events_have_only_their_shares_compared(self):
        self.write("before.data", self.recording.file())
        self.start(Event("cycles", type=0))
        self.add("main;leaf", 5)
        self.assertEqual(self.rows("--diff", "before.data", "-s", "function")[0],
                         ["60.00", "100.00", "+40.00", "leaf"])
        self.assertIn("no samples of cycles; comparing with its cpu-clock", self.said)

    def test_cut_stacks_and_losses_are_shown(self):
        self.recording.sample([*self.chain("work;leaf"), CUT_DEPTH], period=700)
        self.recording.sample([*self.chain("leaf"), CUT_FAULT], period=300)
        self.recording.lost(3)
        stacks = self.folded()
        self.assertEqual(stacks["app;[cut: too deep];work;leaf"], 700)
        self.assertEqual(stacks["app;[cut: unreadable];leaf"], 300)
        self.assertIn("35% of stacks end in [cut: too deep]", self.said)
        self.assertIn("3 records were lost (30.0%)", self.said)

    def test_a_return_address_belongs_to_the_call_before_it(self):
        self.recording.sample([self.addresses["leaf"], self.addresses["work"]], period=3)
        self.assertEqual(self.folded()["app;main;leaf"], 3)

    def test_bad_command_lines(self):
        for pattern, *arguments in (("no key 'colour'", "-s", "colour"),
                                    ("wants FROM,UNTIL", "--time", "3"),
                                    ("ends before it starts", "--time", "+2,+1"),
                                    ("wants running", "--state", "asleep"),
                                    ("wants a number", "--pid", "1,x"),
                                    ("only one of", "-g", "--callers", "leaf"),
                                    ("only one recording can come", "-", "-")):
            self.refused(pattern, *arguments, status=2)


class Threads(Case):
    def setUp(self):
        super().setUp()
        recording = self.start(Event(fields=USUAL | CPU))
        recording.fork(PID, 101)
        recording.fork(200)
        recording.comm("helper", PID, 101)
        self.add("main", 1, time=10 * SECOND)
        self.add("work", 2, time=11 * SECOND, tid=101, cpu=1)
        self.add("left", 4, time=12 * SECOND, pid=200, cpu=2)
        self.add("right", 8, time=20 * SECOND, cpu=2)

    def test_rows(self):
        for key, rows in (("thread", {"100:app": 9, "200:app": 4, "101:helper": 2}),
                          ("command", {"app": 13, "helper": 2}), ("process", {"100": 11, "200": 4}),
                          ("cpu", {"0": 1, "1": 2, "2": 12}), ("file", {"[JIT]": 15})):
            self.assertEqual({row[3]: int(row[2])
                              for row in self.rows("-s", key, "--show-total-period")}, rows)
        self.assertEqual(self.folded("--threads", "--samples"), {
            "app-100;main": 1, "app-100;right": 1, "app-200;left": 1, "helper-101;work": 1})

    def test_filters(self):
        for weight, *arguments in ((2, "--tid", "101"), (6, "--tid", "101,200"), (11, "--pid", "100"),
                                   (13, "-c", "app"), (14, "-C", "1-2"), (4, "-C", "2", "--pid", "200"),
                                   (3, "-C", "0", "-C", "1"),
                                   (6, "--time", "11.0,12.5"), (3, "--time", ",+1500ms"),
                                   (12, "--time", "+1.000000001,"), (6, "--time", "5%-50%")):
            self.assertEqual(sum(self.folded(*arguments).values()), weight, arguments)

    def test_a_share_of_the_time_needs_no_span_in_the_header(self):
        self.recording.times.clear()
        for data in self.recording.file(), self.recording.pipe(), self.recording.file(finished=False):
            self.assertEqual(sum(self.folded("--time", "5%-50%", data=data).values()), 6)
        self.assertEqual(self.said.count("unfinished"), 1)

    def test_filters_that_cannot_work_say_so(self):
        self.refused("none of the 4 samples .* span 10.000000 to 20.000000", "--tid", "7")
        self.refused("cannot be in percent", "--time", "0%-50%", "-i", "-",
                     input=self.recording.pipe())
        self.refused("record with -e wall-clock", "--state", "blocked")
        self.start()
        self.add("main")
        self.refused("do not say which CPU", "-C", "0")

    def test_records_apply_in_order_of_time(self):
        recording = self.start()
        self.add("main", 1, time=3 * SECOND)
        self.add("main", 2, time=5 * SECOND)
        recording.records.append(ROUND)
        recording.comm("renamed", time=4 * SECOND)
        recording.records.append(ROUND)
        self.assertEqual(self.folded(), {"app;main": 1, "renamed;main": 2})

    def test_a_new_mapping_splits_an_old_one(self):
        recording = self.start()
        self.add("main;work;left", 1)
        recording.mmap("/gone.so", self.addresses["work"], 0x100)
        self.add("main;work;left", 2)
        self.assertEqual(self.folded(), {"app;main;work;left": 1, "app;main;[gone.so];left": 2})

    def test_forks_and_mappings_agree_with_a_table_of_pages(self):
        recording, choose = self.start(), random.Random(3)
        pages, expected = {PID: {}}, Counter()
        for step in range(3000):
            pid, first = choose.choice(list(pages)), 0x1000 + choose.randrange(200)
            if step % 100 == 0:
                recording.fork(1000 + step, parent=pid)
                pages[1000 + step] = dict(pages[pid])
            elif step % 2:
                count = choose.choice((1, 2, 3, 30))
                recording.mmap(f"/{step}", first << 12, count << 12, pid=pid)
                pages[pid] |= dict.fromkeys(range(first, first + count), step)
            else:
                recording.sample([(first << 12) + choose.choice((0, 4095))], period=1, pid=pid)
                expected[f"app;[{pages[pid].get(first, 'unknown')}]"] += 1
        self.assertEqual(self.folded(), expected)

    def test_children_share_the_mappings_that_they_leave_alone(self):
        recording = self.start()
        for n in range(3000):
            recording.mmap("/lib", 2**32 + 8192 * n, 4096)
        for pid in range(1000, 4000):
            recording.fork(pid)
            recording.mmap("/own", 2**32 + 8192 * (pid - 1000), 4096, pid=pid)
            recording.sample([2**32 + 8192 * (pid - 1000), 2**32 + 1], period=1, pid=pid)
        # Copies would take 9 million nodes.
        self.assertEqual(self.folded(preexec_fn=limit_memory),
                         {"app;[lib];[own]": 2999, "app;[own];[own]": 1})

    def test_thousands_of_brief_processes_keep_their_symbols(self):
        recording = self.start()
        for pid in range(1000, 4000):
            recording.fork(pid)
            recording.exit(pid)
            self.add("main;leaf", 1, pid=pid)
        self.add("main", 1)
        self.assertEqual(self.folded(), {"app;main;leaf": 3000, "app;main": 1})


class WallClock(Case):
    def setUp(self):
        super().setUp()
        self.start(Event("wall-clock:u", USUAL | WEIGHT))
        self.add("main;work", 2 * SECOND, state=RUNNING, time=12 * SECOND)
        self.add("main;work", 1 * SECOND, state=RUNNABLE, time=13 * SECOND)
        self.add("main;leaf", 7 * SECOND, state=BLOCKED, time=20 * SECOND)

    def test_states_are_told_apart(self):
        self.assertEqual(self.rows("-s", "function"), [
            ["70.00", "70.00", "0.00", "0.00", "70.00", "leaf"],
            ["30.00", "30.00", "20.00", "10.00", "0.00", "work"],
            ["0.00", "100.00", "20.00", "10.00", "70.00", "main"]])
        self.assertIn("10.00% runnable (waiting for a CPU), 1.00 s", self.pmutap("report"))

    def test_each_state_alone(self):
        for state, stack, seconds in (("running", "work", 2), ("runnable", "work", 1),
                                      ("blocked", "leaf", 7)):
            self.assertEqual(self.folded("--state", state),
                             {f"app;[{state}];main;{stack}": seconds * SECOND})

    def test_a_long_wait_counts_only_inside_the_time_window(self):
        self.assertEqual(self.folded("--time", "15,18"), {"app;[blocked];main;leaf": 3 * SECOND})
