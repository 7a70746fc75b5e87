#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The emulated PMU, as Linux's own driver, its watchdog and stock perf find it. No module is used.
# guests: pmu-intel+icount pmu-amd+icount kernel=6.12
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

THRESHOLD=/proc/sys/kernel/watchdog_thresh

is_intel() {
	grep -q GenuineIntel /proc/cpuinfo
}

need_a_driver() {
	is_intel || [[ $PMUTAP_KERNEL != @(5.10|6.1) ]] || skip "needs a kernel whose driver knows Zen 4"
}

nmis() {
	awk '$1 == "NMI:" { print $2 }' /proc/interrupts
}

# count EVENT: from the file "counts", in which task-clock is in milliseconds.
count() {
	awk -F, -v event="$1" '$3 == event { printf "%.0f", $1 * ($2 == "msec" ? 1e6 : 1) }' counts
}

test_the_kernels_driver_accepts_it() {
	local log

	need_a_driver
	log=$(dmesg)
	if is_intel; then
		expect_match 'Skylake events, .*full-width counters, Intel PMU driver' "$log"
		expect_match 'version: +4$' "$log"
		expect_match 'generic (registers|counters): +4$' "$log"
		expect_match 'fixed-purpose (events|counters): +3$' "$log"
	else
		expect_match 'Fam17h\+ core perfctr, AMD PMU driver' "$log"
		expect_match 'version: +2$' "$log"
		expect_match 'generic (registers|counters): +6$' "$log"
	fi
	expect_match 'NMI watchdog: Enabled' "$log"
}

# At a threshold of 1 it takes an NMI for each second that the CPU is not halted.
test_the_watchdog_ticks() {
	local before

	# shellcheck disable=SC2064
	trap "echo $(<$THRESHOLD) >$THRESHOLD" EXIT
	echo 1 >$THRESHOLD
	before=$(nmis)
	sleep 5
	expect_eq "$before" "$(nmis)"
	shares 1050
	expect_eq $((before + 1)) "$(nmis)"
}

# There are more events than counters, so perf also has to multiplex them.
test_each_event_has_its_rate() {
	local -A ns=([cycles]=1 [instructions]=2 [ref-cycles]=4 [L1-dcache-loads]=5 [branches]=8
		[cache-references]=32 [L1-dcache-load-misses]=64 [cache-misses]=128 [branch-misses]=256)
	local event events=("${!ns[@]}") time

	need_a_driver
	perf stat -x, -o counts -e task-clock "${events[@]/#/-e}" -e r1234 shares 100
	time=$(count task-clock)
	for event in "${events[@]}"; do
		echo "$event"
		expect_between "0.98 * $time" "1.02 * $time" $(($(count "$event") * ns[$event]))
	done
	expect_eq 0 "$(count r1234)"
}

test_user_and_kernel_are_told_apart() {
	local all

	perf stat -x, -o counts -e '{cycles,cycles:u,cycles:k}' \
		sh -c 'shares 50; exec dd if=/dev/zero of=/dev/null bs=1M count=40 status=none'
	all=$(count cycles)
	expect_between 50e6 55e6 "$(count cycles:u)"
	expect_between 5e6 "$all" "$(count cycles:k)"
	expect_between "0.999 * $all" "1.001 * $all" $(($(count cycles:u) + $(count cycles:k)))
}

test_perf_finds_a_known_split() {
	local function total

	perf record -q -B -N --no-bpf-event --synth no -e cycles:u -c 100003 shares 100
	perf script -F ip,sym >samples
	total=$(wc -l <samples)
	# The load times itself by its CPU clock, of which the NMIs take a little.
	expect_between 950 1010 "$total"
	for function in sixty:60 thirty:30 ten:10; do
		expect_between "(${function#*:} - 1) * $total / 100" "(${function#*:} + 1) * $total / 100" \
			"$(grep -cw "${function%:*}" samples)"
	done
}

tap_main "$@"
