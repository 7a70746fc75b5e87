# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""pmutap waits, --blame and the timelines, on recordings whose every wait is known."""

import csv
import json
import os
import struct

from perfdata import BLOCKED, SECOND, USUAL, WEIGHT, Event
from wall_clock import INTERRUPT, KERNEL_THREAD, MS, READ, SOFTIRQ, WRITE, WallClock, at

ASLEEP = "futex_wait;__schedule"
WAITER = f"waiter;[blocked];main;lock;{ASLEEP}"


class Waits(WallClock):
    def table(self, name, *arguments):
        lines = self.pmutap("waits", "-t", ",", "--by", name, *arguments).splitlines()
        return list(csv.reader(line for line in lines if line and line[0] != "#"))

    def blamed(self, *arguments):
        return self.folded("--blame", "-c", "waiter", "--state", "blocked,runnable", *arguments)

    def assertAbout(self, found, expected):
        """In milliseconds, to a period; but the sum is exact."""
        self.assertEqual(set(found), set(expected))
        self.assertEqual(sum(found.values()), sum(expected.values()) * MS)
        for stack, weight in expected.items():
            self.assertAlmostEqual(found[stack], weight * MS, delta=MS)


class Tables(Waits):
    def test_the_longest_waits(self):
        self.stall()
        self.assertEqual(self.table("length", "--times", "monotonic"), [
            ["5.100000", "200000000", "0", "101:waiter", "lock", "futex 0x1000", "102:holder", "hold"],
            ["5.150000", "149900000", "0", "102:holder", "fetch", "read pipe:[77]", "103:writer", "send"]])
        self.assertEqual([row[0] for row in self.table("length", "--tid", "102")], ["+0.149500"])
        self.assertRegex(self.pmutap("waits", "-g", "--limit", "1"),
                         r"waits in __schedule\s+futex_wait\s+lock\s+main\s+woken from futex_wake\s+hold\s+main")

    def test_sums_are_of_weights_and_by_place_or_lock(self):
        self.begin(waiter=101, holder=102)
        for start, lock, place, waker in (0, 0xa0, "lock", "hold"), (2, 0xa0, "fetch", "send"), \
                (4, 0xb0, "lock", "send"), (6, 0xa0, "lock", "send"):
            self.wake("waiter", start, start + 0.1 + start / 100, "holder", f"main;{waker}")
            self.wait("waiter", f"main;{place}", start, start + 0.1 + start / 100, weight=1, argument=lock)
        self.assertEqual([row[:3] + row[5:] for row in self.table("place")], [
            ["3000000", "3", "160000", "lock", "futex", "holder", "send"],
            ["1000000", "1", "120000", "fetch", "futex", "holder", "send"]])
        self.assertEqual([(row[0], row[6]) for row in self.table("lock")],
                         [("3000000", "futex 0xa0"), ("1000000", "futex 0xb0")])

    def test_each_kind_of_waker(self):
        self.begin(waiter=101, sender=102, kworker=103)
        network = "sock_def_readable handle_softirqs"
        wakers = [
            ("[timer]", dict(context=INTERRUPT, kernel="hrtimer_wakeup tcp_sendmsg")),
            ("[disk]", dict(context=INTERRUPT, kernel="blk_update_request hrtimer_wakeup")),
            ("[disk]", dict(context=KERNEL_THREAD, waker="kworker", kernel="blk_update_request")),
            ("103:kworker", dict(context=KERNEL_THREAD, waker="kworker")),
            ("[interrupt]", dict(context=INTERRUPT, kernel="keyboard __handle_irq_event_percpu tcp_sendmsg")),
            ("102:sender", dict(context=SOFTIRQ, waker="sender", kernel=f"{network} tcp_sendmsg", call=WRITE)),
            ("[network]", dict(context=SOFTIRQ, waker="sender", kernel=f"{network} irq_exit_rcu", call=WRITE)),
            ("[network]", dict(context=SOFTIRQ, waker="sender", kernel=network, call=READ)),
            ("[another user]", {})]
        for number, (_, how) in enumerate(wakers):
            self.wake("waiter", 20 * number, 19 * number + 15, **how)
            self.wait("waiter", "main;lock", 20 * number, 19 * number + 15)
        self.assertEqual([row[6] for row in self.table("length")], [name for name, _ in wakers])

    def test_threads_that_sleep_throughout_do_not_crowd_out_the_rest(self):
        self.stall()
        self.add_thread("idler", 105)
        self.wait("idler", "main;idle", 0, 0, until=400, flags=1)
        self.assertEqual([row[4] for row in self.table("length")], ["lock", "fetch", "idle"])
        self.assertEqual(self.table("place")[0][5:8], ["idle", "futex", "[still waiting]"])

    def test_names_stay_text(self):
        self.begin(**{"waiter": 101, "\x1b[2J\n,\"": 102})
        self.wake("waiter", 0, 5, "\x1b[2J\n,\"", "main;send")
        self.wait("waiter", "main;lock", 0, 5, call=READ, file=struct.pack("<QI44s", 7, 0o100000, b"\a" * 44))
        self.assertEqual(self.table("length")[0][5:7], ["read file " + r"\x07" * 43, r'102:\x1b[2J\x0a,"'])
        for command in ["waits", "-g"], ["report", "--blame"], ["report", "--blame", "--timeline"]:
            self.assertNotRegex(self.pmutap(*command), "[\0-\t\v-\x1f]")
        json.loads(self.pmutap("export", "--blame", "--format", "firefox"))

    def test_self_is_the_place_in_the_program(self):
        self.stall()
        self.assertEqual(self.rows("-c", "waiter", "--state", "blocked", "-s", "function")[0],
                         ["100.00", "100.00", "0.00", "0.00", "100.00", "lock"])
        self.assertEqual([(round(float(row[0])), row[-1]) for row in
                          self.rows("-c", "waiter", "--state", "blocked", "--blame")[:2]],
                         [(75, "compute"), (25, "hold")])

    def test_recordings_without_waits_are_refused(self):
        self.start()
        self.add("main")
        self.refused("only running time; record with -g -e wall-clock", command="waits")
        self.refused("only running time", "--blame")
        self.start(Event("wall-clock", USUAL | WEIGHT))
        self.add("main", state=BLOCKED)
        self.refused("does not describe its waits; record again", command="waits")
        self.stall()
        self.refused("all of running threads", "--state", "running", command="waits")


class Blame(Waits):
    def test_a_chain_is_followed_to_the_work(self):
        self.stall()
        self.assertAbout(self.blamed(), {
            f"{WAITER};[woken by holder];main;hold": 50,
            f"{WAITER};[woken by holder];main;hold;fetch;{ASLEEP};[woken by writer];main;compute": 150})
        self.assertEqual(sum(self.folded("--blame").values()), sum(self.folded().values()))

    def test_time_chooses_the_part_of_the_wait(self):
        self.stall()
        self.assertEqual(self.blamed("--time", "5.11,5.14"), {f"{WAITER};[woken by holder];main;hold": 30 * MS})

    def test_runnable_time_goes_to_what_held_that_cpu(self):
        self.begin(waiter=101, hog=102, decoy=103)
        self.run_in("decoy", "main;spin", 0, 100, cpu=0)
        self.run_in("hog", "main;compute", 0, 60, cpu=1)
        self.wait("waiter", "main;lock", 0, 0, 100, cpu=1)
        runnable = WAITER.replace("blocked", "runnable")
        # A sample speaks for four periods on either side.
        self.assertAbout(self.blamed(), {f"{runnable};[CPU held by hog];main;compute": 64,
                                         f"{runnable};[unexplained: what held the CPU was not recorded]": 36})
        self.assertRegex(self.said, "3.% of the time is unexplained: .* with -a")

    def test_what_is_not_known_is_shown_as_such(self):
        self.begin(waiter=101, stranger=102, holder=103)
        self.wait("waiter", "main;lock", 0, 10)
        self.wake("waiter", 10, 30, "stranger")
        self.wait("waiter", "main;lock", 10, 30)
        self.wake("waiter", 30, 60, "holder", "main;send")
        self.wait("waiter", "main;lock", 30, 60)
        self.wake("waiter", 60, 62, "holder", "main;send")
        self.wait("waiter", "main;lock", 60, 62)
        self.wait("waiter", "main;lock", 70, 0, until=110)
        self.assertEqual(self.blamed(), {
            f"{WAITER};[unexplained: waker not recorded]": 10 * MS,
            f"{WAITER};[woken by stranger];[unexplained: that thread was not recorded]": 20 * MS,
            f"{WAITER};[woken by holder];[unexplained: no samples of that thread]": 30 * MS,
            f"{WAITER};[woken by holder];main;send;futex_wake": 2 * MS,
            f"{WAITER};[unexplained: still waiting]": 40 * MS})

    def test_a_cycle_ends(self):
        self.begin(waiter=101, holder=102)
        for sleeper, waker in ("waiter", "holder"), ("holder", "waiter"):
            self.wake(sleeper, 0, 50, waker, "main;send")
            self.wait(sleeper, "main;lock", 0, 50)
        (stack, weight), = self.blamed().items()
        self.assertEqual((stack.rpartition(";")[2], weight), ("[unexplained: chain too long]", 50 * MS))


class Time(Waits):
    def test_a_spike_stands_out_and_its_row_is_an_argument_for_time(self):
        self.stall()
        rows = self.rows("--timeline", "--limit", "4", "-c", "waiter", "--time", "5.0005,5.3995")
        self.assertEqual([row[-1] for row in rows],
                         ["compute (running)", "lock (blocked)", "lock (blocked)", "compute (running)"])
        self.assertEqual(self.folded("-c", "waiter", "--time", rows[1][0]), {WAITER: int(rows[1][3])})
        self.assertEqual(rows[1][3], "99750000")

    def test_a_hung_thread_has_a_timeline_from_its_one_sample(self):
        self.begin(waiter=101)
        self.wait("waiter", "main;lock", 0, 0, until=200, flags=1)
        rows = self.rows("--timeline", "--limit", "2")
        self.assertEqual([(row[0], row[3]) for row in rows],
                         [("-0.200000,-0.100000", "100000000"), ("-0.100000,+0.000000", "100000000")])
        self.assertEqual(self.folded("--time", rows[0][0]), {WAITER: 100 * MS})

    def test_a_cpu_profile_has_a_timeline(self):
        self.start()
        for number in range(100):
            self.add("main;left" if 70 <= number < 80 else "main;work", time=2 * SECOND + number * MS)
        self.assertEqual([row[-1] for row in self.rows("--timeline", "--limit", "10")].index("left"), 7)

    def test_dates_are_local_or_utc(self):
        self.stall()
        self.refused("does not say what date", "--times", "realtime", command="waits")
        self.refused("does not say what date", "--time", "2027-01-15T08:00:00,")
        self.recording.date(1800000000 * SECOND, at(0))
        self.addCleanup(os.environ.pop, "TZ")
        os.environ["TZ"] = "EAST-2"
        self.assertEqual(self.table("length", "--times", "realtime")[0][0], "2027-01-15T10:00:00.100000")
        for span in "2027-01-15 10:00:00.11,2027-01-15T10:00:00.14", "2027-01-15T08:00:00.11Z,5.14":
            self.assertEqual(self.folded("-c", "waiter", "--time", span), {WAITER: 30 * MS})
        self.refused("wants a date as in", "--time", "2027-01-15T10:00,", status=2)

    def test_speedscope_is_in_order_of_time(self):
        self.stall()
        document = json.loads(self.pmutap("export", "--format", "speedscope", "-c", "waiter"))
        profile, = document["profiles"]
        self.assertEqual([(document["shared"]["frames"][stack[2]]["name"], weight)
                          for stack, weight in zip(profile["samples"], profile["weights"])],
                         [("compute", 100 * MS), ("lock", 200 * MS), ("compute", 100 * MS)])
