#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A waker on another CPU writes to that CPU's ring. The emulator runs the two in turn, for
# milliseconds each, so runnable time means little here.
# guests: icount+smp arch=arm64 kernel=6.12 suite=debug
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

holders_wait() {
	pmutap waits --comms holder -t '|' --by length --limit 1 2>said | grep '^[^#]'
}

test_a_command_and_the_whole_machine() {
	local target

	for target in --no-jitter -a; do
		record -N -e wall-clock -g $target -- stalls mutex 100
		expect_match '\|await_reply\|read pipe:.[0-9]+.\|[0-9]+:writer\|send_reply$' "$(holders_wait)"
	done
}

test_a_waker_on_a_cpu_that_is_not_recorded() {
	record -N -e wall-clock -g -C 1 -- stalls mutex 100
	expect_match '\|await_reply\|.*\|.waker not recorded.\|$' "$(holders_wait)"
}

tap_main "$@"
