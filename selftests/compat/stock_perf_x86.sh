#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: pmu-intel+icount kernel=6.12
# Debian's own perf on the module, on x86 with the NMI watchdog on.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/compat/served.sh"

# expect_counts EVENT...: of "shares 100", by the emulated PMU's nanoseconds for each event.
expect_counts() {
	local -A ns=([cycles]=1 [cpu-cycles]=1 [instructions]=2 [ref-cycles]=4 [L1-dcache-loads]=5 [branches]=8
		[cache-references]=32 [L1-dcache-load-misses]=64 [cache-misses]=128 [branch-misses]=256)
	local event

	for event; do
		expect_between "97e6 / ${ns[$event]}" "108e6 / ${ns[$event]}" \
			"$(awk -F, -v event="$event" '$3 == event { print $1 }' counts)"
	done
}

test_stat_detailed() {
	# The newest perf puts these events in groups.
	if [ "$PMUTAP_KERNEL" = latest ]; then
		taken_over 'could starve the other events' perf stat -d -x, -o counts shares 100
		expect_counts cpu-cycles instructions branches branch-misses L1-dcache-load-misses
	else
		unaided perf stat -d -x, -o counts shares 100
		expect_match 'the counters are shared' "$(<said)"
		expect_counts cycles instructions branches branch-misses L1-dcache-load{s,-misses}
	fi
}

test_stat_reference_cycles() {
	unaided perf stat -x, -o counts -e cycles,ref-cycles shares 100
	expect_counts cycles ref-cycles
}

test_a_group_that_fits_stays() {
	unaided perf stat -x, -o counts -e '{cycles,instructions},branches' shares 100
	expect_counts cycles instructions branches
}

test_groups_that_take_turns_are_left_to_the_kernel() {
	taken_over 'does not fit' perf stat -x, -o counts \
		-e '{branches,branch-misses,cache-misses},{cache-references,L1-dcache-loads}' shares 100
	expect_counts branches branch-misses cache-misses cache-references L1-dcache-loads
}

test_a_group_starves_no_other_event() {
	taken_over starve perf stat -x, -o counts \
		-e '{branches,branch-misses,cache-misses,cache-references},L1-dcache-loads' shares 100
	expect_counts branches cache-references L1-dcache-loads
}

# By default perf asks for the most precise cycles, and comes down from there.
test_record() {
	unaided perf record --no-buildid --no-bpf-event --all-user shares 100
	perf script -i perf.data -F event,period,ip,sym >samples
	expect_between 57e6 63e6 "$(awk '/cycles.* sixty/ { n += $1 } END { print n }' samples)"
}

tap_main "$@"
