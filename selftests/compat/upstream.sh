#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: icount arch=arm64 kernel=6.1
# guests: icount arch=x86_64 kernel=6.12
# guests: icount arch=x86_64 kernel=latest
# The kernel's and perf's own tests, unchanged, on the module.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/compat/served.sh"

test_watermark_signal() {
	served watermark_signal >result
	expect_match "^ok 1 .*watermark_signal" "$(cat result)"
}

test_records_and_sample_fields() {
	perf_test "PERF_RECORD_* events"
}

test_exit_events() {
	# It polls without sleeping for a child that has hung up but not quite ended.
	chrt --fifo --pid 1 $BASHPID
	perf_test "Number of exit events"
}

test_software_clock_periods() {
	perf_test "Software clock events period values"
}

test_dummy_keeps_tracking() {
	perf_test "Use a dummy software event to keep tracking"
}

test_tracking_with_sched_switch() {
	[ "$(uname -m)" = aarch64 ] || skip "needs a PMU"
	perf_test "Track with sched_switch"
	expect_match "tracepoint .*served by the module" "$(<said)"
}

test_event_times() {
	perf_test "Event times"
}

test_time_conversion() {
	perf_test "Perf time to TSC"
}

test_user_space_counter_reading() {
	[ -e /proc/sys/kernel/perf_user_access ] || skip "needs counters that user space may read"
	trap 'echo 0 >/proc/sys/kernel/perf_user_access' EXIT
	echo 1 >/proc/sys/kernel/perf_user_access
	perf_test "User space counter reading of cycles"
	perf_test "User space counter reading of instructions"
}

tap_main "$@"
