# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""What a user of perf report types: its filters, keys, call chains, headers and kinds of input."""

import os
import re
import shlex
import subprocess

from common import FIXTURES, Case, compile_fixture, need, output
from perfdata import CGROUP, PID, SECOND, USUAL, Event, Recording, string, words


class Rows(Case):
    def test_dsos_and_symbols_choose_by_where_a_sample_was_taken(self):
        program = compile_fixture("calls.c")
        self.start()
        program.map_into(self.recording)
        self.recording.sample([program["outer"], *self.chain("main")], period=3)
        self.add("main;leaf", 1)
        for option, name in ("--dsos", "program"), ("-d", str(program.path)), ("--symbols", "x,outer"), ("-S", "innermost"):
            self.assertEqual(self.folded(option, name), {"app;main;outer;middle;innermost": 3})
        self.assertEqual(self.rows("-S", "leaf", "--no-children"), [["100.00", "[JIT]", "leaf"]])
        self.refused("spell --dsos and --symbols as", "-S", "mian")
        self.refused("main is only a caller.*--callees main`\n$", "-S", "main")

    def test_an_item_that_selects_nothing(self):
        self.start()
        self.add("main;leaf")
        self.add("main;work")
        for option, items, said in (("-S", "leaf,wrok", "'wrok' selects nothing in perf.data; spell"),
                                    ("-S", "leaf,main", "'main' selects nothing in perf.data; main is only a caller"),
                                    ("-d", "[JIT],libc", "--dsos 'libc' selects nothing"),
                                    ("-c", "app,ap", "--comms 'ap' selects nothing"),
                                    ("--pid", f"{PID},7", "--pid 7 selects nothing"),
                                    ("--tid", f"{PID},7", "--tid 7 selects nothing")):
            with self.subTest(items):
                self.rows(option, items)
                self.assertIn(said, self.said)
                self.assertEqual(self.said.count("selects nothing"), 1)
        self.rows("-S", "leaf,work")
        self.assertNotIn("selects nothing", self.said)

    def test_by_address(self):
        program = compile_fixture("calls.c")
        self.start_with(program)
        self.recording.sample([program.at("outer")], period=1)
        self.recording.sample([program["outer"]], period=3)
        start = program.symbols["outer"]
        self.assertEqual(self.rows("--sort", "addr", "--no-children"),
                         [["75.00", f"{start + 1:#x} outer+0x1"], ["25.00", f"{start:#x} outer+0x0"]])

    def test_by_time(self):
        self.start()
        for name, period, tenths in ("left", 1, 95), ("right", 2, 95), ("left", 3, 100), ("left", 4, 101):
            self.add(name, period, time=tenths * SECOND // 10)
        self.assertEqual(self.rows("--sort", "time,sym", "--no-children", "--percent-limit", "15"), [
            ["20.00", "9.500000", "right"], ["30.00", "10.000000", "left"], ["40.00", "10.100000", "left"]])
        self.assertEqual(self.rows("--sort", "time", "--time-quantum", "1s", "--no-children"),
                         [["30.00", "9.000000"], ["70.00", "10.000000"]])

    def test_by_cgroup(self):
        self.start(Event(fields=USUAL | CGROUP))
        self.recording.cgroup(5, "/a")
        for cgroup, period in (5, 1), (6, 2), (5, 2):
            self.add("main", period, cgroup=cgroup)
        self.assertEqual(self.rows("--sort", "cgroup", "--no-children"), [["60.00", "/a"], ["40.00", "[cgroup 6]"]])
        self.start()
        self.add("main")
        self.refused("record with --all-cgroups", "--sort", "cgroup")

    def test_pprof_has_the_owners_of_cgroups(self):
        need("go")
        one, two = "1a" * 32, "2b" * 32
        owners = {
            "/system.slice/nginx.service": (None, "nginx.service"),
            f"/system.slice/docker-{one}.scope/docker-{two}.scope": (one, f"docker-{one}.scope"),
            f"/kubepods/burstable/pod1234/{two}": (two, None),
            f"/machine.slice/libpod-conmon-{one}.scope": (None, f"libpod-conmon-{one}.scope"),
            "/lxc.payload.web/init": ("web", None),
            "/user.slice/user-7.slice/user@7.service/app.slice/editor.service": (None, "editor.service"),
            "/": (None, None)}
        self.start(Event(fields=USUAL | CGROUP))
        for number, path in enumerate(owners, 1):
            self.recording.cgroup(number, path)
            self.add("main", cgroup=number)
        self.pmutap("export", "-o", "out.pb.gz")
        raw = output("go", "tool", "pprof", "-raw", "out.pb.gz", env={**os.environ, "GOTOOLCHAIN": "local"})
        labels = [dict(re.findall(r"(\w+):\[(.*?)\]", line)) for line in raw.splitlines() if "cgroup:" in line]
        self.assertEqual({one["cgroup"]: (one.get("container"), one.get("systemd_unit")) for one in labels}, owners)


class Chains(Case):
    def setUp(self):
        super().setUp()
        self.start()
        self.add("main;work;leaf", 300)
        self.add("main;left;leaf", 496)
        self.add("main;right;leaf", 4)
        self.add("main;work", 200)

    def under(self, name, *arguments):
        """The lines under a function's row, each with its indentation."""
        text = self.pmutap("report", "--sort", "sym", *arguments)
        return re.search(rf"(?ms)^ {{1,4}}\d[^\n]*  {name}\n(.*?)(^ {{1,4}}\d|\Z)", text)[1].splitlines()

    def test_folded(self):
        self.assertEqual(self.under("leaf", "-g", "folded"), ["49.60% leaf;left;main", "30.00% leaf;work;main"])
        self.assertEqual(self.under("leaf", "--call-graph=folded,0,caller,period"),
                         ["496 main;left;leaf", "300 main;work;leaf", "4 main;right;leaf"])
        self.assertEqual(self.under("leaf", "-g", "folded,0,1,count"), ["1 leaf;left;main"])

    def test_graph(self):
        self.assertEqual(self.under("leaf", "-g", "graph,0.5,caller"), [
            "          80.00%  main", "              49.60%  left", "                      leaf",
            "              30.00%  work", "                      leaf"])
        self.assertEqual(self.under("leaf", "-g", "fractal,40"),
                         ["         100.00%  leaf", "              62.00%  left", "                      main"])

    def test_with_children_they_lead_on_from_the_row(self):
        self.assertEqual(self.under("work", "--children", "-g", "folded"), ["30.00% work;leaf", "20.00% work"])
        self.assertEqual(self.under("work", "--children", "-g", "folded,callee"), ["50.00% work;main"])

    def test_g_alone_is_still_the_whole_tree(self):
        tree = self.pmutap("report", "-g")
        self.assertRegex(tree, r"100.00% +0.00%  all\n")
        os.link("perf.data", "graph")
        self.assertEqual(self.pmutap("report", "-g", "graph"), tree)
        self.assertEqual(self.pmutap("report", "-g", "none"), self.pmutap("report"))
        self.refused("-g has no 'branch'", "-g", "graph,branch", status=2)
        self.refused("-g has no 'calee'", "-g", "calee", status=2)
        self.refused("there is no lost.data", "-g", "lost.data")
        os.link("perf.data", "series.2027011509300500")
        self.assertEqual(self.pmutap("report", "-g", "series"), tree)

    def test_a_misspelt_function(self):
        self.refused(r"'lead' \(the nearest is 'leaf'\)", "--callers", "lead")
        self.refused(r"'rigt' \(the nearest is 'right'\)", "--format", "svg", "--focus", "rigt", command="export")
        self.refused("'other'; spell", "--callers", "other")


class Inputs(Case):
    def test_the_header(self):
        self.start(version="6.1")
        self.recording.more_features[3] = string("host\x1b")
        self.add("main", time=2 * SECOND)
        header = self.pmutap("report", "--header-only")
        for line in r"hostname : host\x1b", "perf version : 6.1", "time of first sample : 2.000000":
            self.assertIn(f"\n# {line}\n", header)
        self.assertIn("name = cpu-clock, type = 1, config = 0, sample_period = 1000, sample_type = IP|TID|", header)
        self.assertEqual(self.pmutap("report", "--header"), header + self.pmutap("report"))
        self.assertIn("# hostname", self.pmutap("report", "--header-only", "-i", "-", input=self.recording.pipe()))

    def test_a_rotated_series_by_its_name(self):
        for name, function in ("s.2027011509300500", "left"), ("s.2027011509310500", "right"), ("s.old", "leaf"):
            self.start()
            self.add(function)
            self.write(name, self.recording.file())
        self.assertEqual(self.folded("-i", "s"), {"app;left": 1000, "app;right": 1000})
        self.assertIn("the series s.*, of 2 files", self.said)

    def directory(self):
        """One part renames the thread between each two samples of the other."""
        self.start()
        self.recording.more_features[24] = words(1)
        self.write("d/data", self.recording.file())
        parts = Recording(), Recording()
        for number in range(100):
            parts[0].sample(self.chain("main"), time=2 * SECOND + number * 7**8 + 1)
            parts[1].comm(f"name{number % 2}", time=2 * SECOND + number * 7**8)
        for number, part in enumerate(parts):
            self.write(f"d/data.{number}", b"".join(part.records))

    def test_a_directory_of_threads_is_read_in_order_of_time(self):
        self.directory()
        self.assertEqual(self.folded("-i", "d"), {"name0;main": 50000, "name1;main": 50000})
        self.assertEqual(self.folded("-i", "d", "--time", "0%-9.5%"), {"name0;main": 5000, "name1;main": 5000})
        self.refused("name that directory", "-i", "d/data")
        self.refused("not one from `perf record --threads`", "-i", "root")

    def test_a_part_that_is_cut_short(self):
        self.directory()
        os.truncate("d/data.0", os.path.getsize("d/data.0") - 1)
        self.assertEqual(sum(self.folded("-i", "d").values()), 99000)
        self.assertIn("d/data.0 is cut short", self.said)


class PerfsOptions(Case):
    def test_the_advice_is_a_command_that_works(self):
        need("perf")
        self.start_with(compile_fixture("calls.c")).sample([1], pid=PID)
        self.write("it's.data", self.recording.file())
        self.refused("lacks perf's --hierarchy", "--limit", "5", "it's.data", "--hierarchy", "-s", "comm,sym", "--stdio",
                     status=2)
        self.assertIn("but has no --limit 5:", self.said)
        advice = shlex.split(self.said.splitlines()[-1])
        self.assertEqual(advice, ["perf", "report", "-i", "it's.data", "--hierarchy", "-s", "comm,sym", "--stdio"])
        self.assertIn("app", output(*advice, stderr=subprocess.DEVNULL))

    def advice(self, line, command="report"):
        self.refused("^pmutap: error: pmutap lacks perf's ", *shlex.split(line), command=command, status=2)
        return self.said.splitlines()[-1].strip()

    def test_perf_is_given_one_file_and_its_own_words(self):
        need("perf")
        self.start_with(compile_fixture("calls.c")).sample([1], pid=PID)
        for name in "a", "b", "s.2027011509300500", "s.2027011509310500":
            self.write(name, self.recording.file())
        several = "it cannot add up 2, so this is for the first"
        for command, ours, perfs, said in (
                ("report", "a b --hierarchy", "-i a --hierarchy", several),
                ("report", "--input=a --hierarchy -i b", "-i a --hierarchy", several),
                ("report", "s --hierarchy", "-i s.2027011509300500 --hierarchy", several),
                ("report", "a -s function,line --hierarchy", "-i a -s symbol,srcline --hierarchy", "same file:"),
                ("report", "a --sort=state,file --time +0,+1 -U", "-i a --sort=dso -U", "no --sort state --time +0,+1:"),
                ("report", "a -s parent", "-i a -s parent", "sort key parent"),
                ("report", "-s overhead,function a", "-s overhead,symbol -i a", "sort key overhead"),
                ("script", "a --time 10%/2", "-i a --time 10%/2", "--time 10%/2"),
                ("script", "a -d program -F +state -L", "-i a --dsos program -L", "no --fields +state:"),
                ("diff", "-i b s -o x.svg --formula", "s.2027011509300500 --formula b", "no -o x.svg:")):
            with self.subTest(ours):
                self.assertEqual(self.advice(ours, command), f"perf {command} {perfs}")
                self.assertIn(said, self.said)
                output("perf", command, *perfs.split(), stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.refused(several, "a", "b", "-F", "insn", command="script", status=2)

    def test_events_and_modifiers_that_only_perf_has(self):
        self.start()
        self.options = []
        for command, line, what in (("record", "-e cycles:G true", "modifier :G"),
                                    ("record", "-e faults,cpu-clock:uS true", "modifier :S"),
                                    ("record", "-e '{cycles,faults}:S' true", "modifier :S"),
                                    ("stat", "-e cycles/period=9/W true", "modifier :W"),
                                    ("stat", "-e user_time true", "event user_time")):
            with self.subTest(line):
                self.assertEqual(self.advice(line, command), f"pmutap run -- perf {command} {line}")
                self.assertIn(what, self.said)
        self.assertEqual(self.advice("-e wall-clock,cycles --call-graph table -b true", "record"),
                         "pmutap run -- perf record -e cycles -b true")
        self.assertEqual(self.advice("-b --filter prev_pid==1 -e a:b true", "record"),
                         "pmutap run -- perf record -b -e a:b --filter prev_pid==1 true")

    def test_no_released_option_is_referred(self):
        for options in FIXTURES.parents[1].glob("released/data/*/options"):
            for line in filter(None, options.read_text().splitlines()):
                said = subprocess.run([os.environ["PMUTAP"], *line.split(), "--help", "--help"], capture_output=True).stderr
                self.assertNotIn(b"lacks perf's", said, line)

    def test_live_commands_are_run_on_the_module(self):
        self.start()
        self.options = []
        self.refused("\n +pmutap run -- perf record -b -e cycles ls -l\n", "-b", "-e", "cycles", "ls", "-l",
                     command="record", status=2)
        self.refused("\n +pmutap run -- perf sched record\n", "record", command="sched", status=2)
        self.refused("unrecognized option '--no-such-thing'\n.*for the options, add --help", "--no-such-thing", status=2)

    def test_every_option_of_perfs_is_ours_or_referred(self):
        need("perf")
        for command in "annotate", "diff", "record", "report", "script", "stat", "top":
            listed = subprocess.run(["perf", command, "-h"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            options = [option for pair in re.findall(r"(?m)^ {4}(?:(-\w),| {3}) (--[\w-]+)", listed.stdout)
                       for option in pair if option]
            self.assertGreater(len(options), 20)
            for option in options:
                said = subprocess.run([os.environ["PMUTAP"], command, option, "-h", "-h"], capture_output=True, text=True).stderr
                if re.search("unrecognized|invalid option|ambiguous|lacks perf", said):
                    self.assertRegex(said, rf"\n +(pmutap run -- )?perf {command} {option}")
