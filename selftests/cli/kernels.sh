#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What must work on the oldest kernel and on the newest, with the module and without it.
# guests: icount kernel=5.10,latest
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

test_the_default_event_with_call_chains() {
	record -N -g -F 10000 -- shares 60
	expect_balance
	our_stacks >ours
	expect_shares ours
	expect_between 90 100 "$(share ';main;' ours)"
}

test_the_wall_clock() {
	record -N -g -e wall-clock -F 100 -- sleep 1
	our_stacks >ours
	expect_between 970e6 1030e6 "$(weight 'nanosleep.*schedule' ours)"
}

test_the_kernels_perf_serves_too() {
	RECORD=(pmutap record --backend perf)
	record -N -e cpu-clock:u -F 10000 -- shares 60
	our_stacks >ours
	expect_shares ours
	expect_eq '' "$(grep lost log export.log || :)"
}

test_filters_and_sums_work_or_are_refused() {
	local option

	for option in --filter=comm==shares --aggregate; do
		if [ "$PMUTAP_KERNEL" = 5.10 ]; then
			expect_status 1 "${RECORD[@]}" $option -- true 2>log
			expect_match "error: ${option%%=*} needs .*Linux 5.12" "$(<log)"
			expect_match "kernel .*${option%%=*} needs" "$(pmutap doctor)"
		else
			record -N -e cpu-clock:u -F 10000 -g $option -- shares 60
			our_stacks >ours
			expect_shares ours
		fi
	done
}

test_doctor_lists_what_the_kernel_lacks() {
	local old=0

	[ "$PMUTAP_KERNEL" != 5.10 ] || old=1
	pmutap doctor >out
	expect_eq $old "$(grep -c '^note  *kernel .*CLOCK_TAI' out || :)"
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	trap 'echo 3 >/proc/sys/kernel/perf_event_paranoid' EXIT
	expect_status 1 as_user pmutap doctor >out
	expect_eq $old "$(grep -c '^note  *kernel .*no build ids' out || :)"
}

tap_main "$@"
