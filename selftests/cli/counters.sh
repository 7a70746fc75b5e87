#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Which way to the counters the commands take on x86, with and without the NMI watchdog.
# guests: pmu-intel+icount kernel=6.12
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

WATCHDOG=/proc/sys/kernel/nmi_watchdog
SHARED="the counters are shared with the kernel's perf"

without_watchdog() {
	trap 'kill ${recorder-} 2>/dev/null || :; wait; echo 0 >$WATCHDOG; echo 1 >$WATCHDOG' EXIT
	echo 0 >$WATCHDOG
}

# count EVENT,... [OPTION...]: of 20 ms, into the file "out".
count() {
	pmutap stat --backend module -x, -o out -e "$@" -- shares 20 2>said || fail "$(<said)"
}

# expect_count EVENT NANOSECONDS_EACH
expect_count() {
	expect_between "20e6 / $2" "21e6 / $2" "$(awk -F, -v event="$1" '$3 == event { print $1 }' out)"
}

perf_has_counters() {
	[[ $(perf stat -x, -e cycles true 2>&1) =~ ^[0-9] ]]
}

test_a_stock_boot_samples_cycles() {
	record -N -- shares 100
	expect_match "$SHARED, since the NMI watchdog" "$(<log)"
	expect_match 'sampling cycles' "$(<log)"
	our_stacks >ours
	expect_shares ours
	expect_match 'on its module; interrupts: NMI$' "$(perf report --header-only)"

	expect_status 1 "${RECORD[@]}" --counters direct -e cycles -- true 2>log
	expect_match 'cannot open cycles: .*NMI watchdog' "$(<log)"
}

test_a_stock_boot_has_every_event_and_no_problem() {
	pmutap list >out 2>said
	expect_eq 3 "$(grep -cE '^  (cycles|ref-cycles|L1-dcache-loads)( |$)' out)"
	expect_eq 0 "$(grep -c unavailable out)"

	pmutap doctor >out
	expect_match '^ok +PMU .*shared counters, beside the NMI watchdog' "$(<out)"
	expect_match '^ok +interrupts' "$(<out)"
	expect_eq 0 "$(grep -c nmi_watchdog out)"
}

test_direct_is_taken_only_if_it_serves_every_event() {
	without_watchdog
	count cycles:u,instructions:u
	expect_eq '' "$(<said)"
	expect_count instructions:u 2

	count cycles:u,L1-dcache-loads:u
	expect_match "$SHARED, since the module's own driver" "$(<said)"
	expect_count cycles:u 1
	expect_count L1-dcache-loads:u 5

	# Two of these need the fixed counters.
	count '{cycles,instructions,branches,branch-misses,cache-references,cache-misses}:u'
	expect_match "$SHARED" "$(<said)"
	expect_count branches:u 8
}

test_a_long_recording_leaves_room_for_perf() {
	without_watchdog
	start_recorder -N -e cycles -p $$
	expect_match "$SHARED, so that a long run" "$(<log)"
	perf_has_counters
	stop_recorder
}

test_the_way_in_use_is_followed() {
	without_watchdog
	start_recorder -N --counters direct -e cycles -F 100 -p $$
	expect_status 1 perf_has_counters

	pmutap top --backend module --iterations 1 -d 10ms >out 2>said
	expect_match 'samples of cycles' "$(<out)"
	expect_eq 0 "$(grep -c shared said)"
	expect_eq module "$(pmutap run -- perf_client open 0:0 2>&1)"
	expect_status 1 pmutap stat --counters shared -e cycles -- true 2>said
	expect_match 'direct counters are in use' "$(<said)"
	expect_match '^note +PMU .*locks perf out' "$(pmutap doctor)"
	stop_recorder
}

test_doctor_notices_a_watchdog_that_did_not_start() {
	without_watchdog
	start_recorder -N --counters direct -e cycles -F 100 -p $$
	echo 1 >$WATCHDOG
	pmutap doctor >out
	expect_match '^note +watchdog .*set on but is not running' "$(<out)"

	# The module restarts it once it has let go of the counters.
	stop_recorder
	sleep 1
	expect_match 'beside the NMI watchdog' "$(pmutap doctor)"
}

test_missing_precision_is_explained() {
	expect_status 1 "${RECORD[@]}" -e cycles:ppp -- true 2>log
	expect_match 'cannot open cycles:ppp: .*precis.*:p' "$(<log)"
}

tap_main "$@"
