#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a recording misses is in its files, and stock perf still reads them.
# guests: host
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

RECORD=(pmutap record --backend perf -N)

setup_once() {
	need_kernel_perf
}

# number_before REGEX FILE: summed over the lines that have it.
number_before() {
	sed 's/\([0-9]\),\([0-9]\)/\1\2/g' "$2" | { grep -oE "[0-9]+$1" || :; } |
		awk '{ sum += $1 } END { print sum + 0 }'
}

test_a_whole_recording_has_no_gaps() {
	record -e cpu-clock:u -F 1000 -- shares 20
	pmutap export --format speedscope >json 2>said
	expect_eq '' "$(grep -hE 'lost|throttled|counter|gaps' log said json || :)"
	perf report --stdio >/dev/null 2>said
	expect_eq '' "$(<said)"
	pmutap record --backend perf -qN -e cpu-clock:u -o - -- shares 20 | perf script -i - >lines 2>said
	expect_match sixty "$(<lines)"
	expect_eq '' "$(<said)"
}

# The second event's period is too long for it to lose anything.
test_lost_samples_are_in_the_right_file_and_event() {
	local lost=' samples of cpu-clock'

	# shellcheck disable=SC2016
	record -e cpu-clock:u,software/config=1,period=100000000000,name=rare/u \
		-F 2000 -m 1 --switch-output -- bash -c '
		kill -STOP $PPID; shares 400; kill -CONT $PPID
		kill -USR2 $PPID; until grep -q wrote log; do sleep 0.05; done; exec shares 5'
	set -- perf.data.*
	pmutap report -i "$1" >/dev/null 2>first
	pmutap report -i "$2" >/dev/null 2>second
	expect_between 100 2000 "$(number_before "$lost" first)"
	expect_eq "$(closing 'lost (ring full)')" "$(number_before "$lost" <(cat first second))"
	expect_eq "$(closing 'lost (ring full)')" "$(number_before "$lost" log)"
	expect_eq '' "$(grep -h 'rare.* lost\|records were lost' log first second || :)"
}

test_a_killed_recorders_file_has_its_gaps() {
	start_crowd 0 400
	start_recorder -e cpu-clock:u -F 2000 -m 1 -p "$crowd"
	kill -STOP "$recorder"
	work
	kill -CONT "$recorder"
	until pmutap report 2>&1 | grep 'samples of cpu-clock.* were lost' >/dev/null; do
		work
	done
	kill -KILL "$recorder"
	expect_status 137 wait "$recorder"
	our_stacks >ours
	expect_match 'unfinished' "$(<export.log)"
	expect_match 'samples of cpu-clock:u .* were lost' "$(<export.log)"
}

# While the recorder is stopped and its ring is full, one library takes another's place, and a
# process starts. The function "unloaded" never runs.
test_lost_mappings_are_read_afresh_and_the_doubt_is_counted() {
	local spin='(void) { for (volatile long i = 0; i < 50000000; i++); }' wrong file

	gcc -shared -fPIC -xc -o old.so - <<<"void unloaded$spin void unloaded_too$spin"
	gcc -shared -fPIC -xc -o new.so - <<<"void meanwhile$spin void afterwards$spin"
	cat >swap.py <<-'END'
		import _ctypes, ctypes, mmap, os, signal, subprocess, time

		def wait_for(condition):
		    while not condition():
		        time.sleep(0.05)

		recorder = os.getppid()
		os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
		old = ctypes.CDLL("./old.so")
		os.kill(recorder, signal.SIGSTOP)
		wait_for(lambda: open(f"/proc/{recorder}/stat").read().split()[2] == "T")
		for _ in range(8000):
		    mmap.mmap(-1, 4096, prot=mmap.PROT_EXEC).close()
		_ctypes.dlclose(old._handle)
		new = ctypes.CDLL("./new.so")
		crowd = subprocess.Popen(["crowd", "0", "20"])
		wait_for(lambda: os.path.exists("ready"))
		new.meanwhile()
		os.kill(recorder, signal.SIGCONT)
		wait_for(lambda: b"/new.so" in open("perf.data", "rb").read())
		new.afterwards()
		crowd.send_signal(signal.SIGUSR1)
		wait_for(lambda: os.path.exists("done"))
		crowd.terminate()
		crowd.wait()
	END
	record -e cpu-clock:u -F 2000 -- python3 swap.py
	expect_between 1000 8100 "$(number_before ' records of processes and mappings were lost' log)"
	our_stacks --samples >ours
	perf_stacks >perfs
	expect_eq '' "$(<perf.log)"
	for file in ours perfs; do
		expect_match ';afterwards ' "$(<$file)"
		expect_match '^late;latecomer ' "$(<$file)"
		expect_eq 0 "$(weight ';unloaded_too' $file)"
	done
	wrong=$(weight ';unloaded$' ours)
	expect_between 1 1e9 "$wrong"
	expect_between "$wrong" "$(closing kept) - $(weight ';(afterwards|latecomer)$' ours)" \
		"$(number_before ', [0-9.]+%\) may have wrong names' export.log)"
}

# Linux before 6.0 knows no PERF_FORMAT_LOST. Its rings tell of a loss when they have room again.
test_an_old_kernels_losses_are_told() {
	gcc -shared -fPIC -xc -o old.so - <<-'END'
		#define _GNU_SOURCE
		#include <dlfcn.h>
		#include <errno.h>
		#include <linux/perf_event.h>
		#include <sys/syscall.h>
		long syscall(long number, struct perf_event_attr *a, long b, long c, long d, long e, long f)
		{
			if (number == SYS_perf_event_open && (a->build_id || a->read_format & PERF_FORMAT_LOST))
				return errno = EINVAL, -1;
			return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
		}
	END
	cat >flood.py <<-'END'
		import mmap, os, signal, subprocess, time

		recorder = os.getppid()
		os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
		os.kill(recorder, signal.SIGSTOP)
		while open(f"/proc/{recorder}/stat").read().split()[2] != "T":
		    time.sleep(0.05)
		for _ in range(8000):
		    mmap.mmap(-1, 4096, prot=mmap.PROT_EXEC).close()
		subprocess.run(["shares", "400"])
		os.kill(recorder, signal.SIGCONT)
		# The rings are drained one by one. Only a mapping that arrives shows that its ring has room.
		marker = os.memfd_create("has-room")
		os.ftruncate(marker, 4096)
		while b"has-room" not in open("perf.data", "rb").read():
		    mmap.mmap(marker, 4096, prot=mmap.PROT_EXEC).close()
		    time.sleep(0.05)
		subprocess.run(["shares", "50"])
	END
	LD_PRELOAD=$PWD/old.so record -e cpu-clock:u -F 2000 -m 1 -- python3 flood.py
	expect_eq '' "$(perf evlist -v | grep 'LOST\|build_id' || :)"
	expect_match '^pmutap: at least ' "$(tail -n 1 log)"
	expect_between 100 10000 "$(closing 'lost (ring full)')"
	our_stacks >ours
	expect_match ';sixty ' "$(<ours)"
	for said in log export.log; do
		expect_eq "$(closing 'lost (ring full)')" "$(number_before ' records were lost' $said)"
		expect_between 1000 8100 "$(number_before ' records of processes and mappings' $said)"
	done
	expect_match 'kernel .*does not count lost records' "$(LD_PRELOAD=$PWD/old.so pmutap doctor || :)"
}

test_top_shows_its_gaps() {
	start_crowd 0 400
	pmutap top --backend perf -e cpu-clock:u -F 2000 -m 1 -d 50ms -p "$crowd" >tables 2>log &
	recorder=$!
	wait_for test -s tables
	kill -STOP "$recorder"
	work
	kill -CONT "$recorder"
	wait_for grep -qE '[1-9][0-9]* lost in all \[gaps: [0-9.]+% lost' tables
	stop_recorder
}

test_advice_for_no_samples_fits_the_options() {
	record -e cpu-clock:u -c 100000000000 -- true
	expect_match 'no samples: .*a smaller -c$' "$(<log)"
	record -e cpu-clock:u --paused -- shares 5
	expect_match 'no samples: the recording was paused throughout' "$(<log)"
}

test_a_ring_too_small_for_one_sample_is_refused() {
	expect_status 1 "${RECORD[@]}" -e cpu-clock:u -m 16K --call-graph dwarf -- touch ran 2>log
	expect_match 'ring of 16.0 KiB cannot hold one sample' "$(<log)"
	expect_eq log "$(ls)"
}

tap_main "$@"
