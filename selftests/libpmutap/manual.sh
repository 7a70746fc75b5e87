#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The program in Documentation/library.md, which is built as tools/examples/session.c.
# guests: icount+smp arch=arm64 kernel=6.12
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

test_the_manual_shows_the_program_that_is_built() {
	# shellcheck disable=SC2016
	diff <(sed -n '/^#include/,$p' "$PMUTAP_SRC/tools/examples/session.c") \
		<(sed -n '/^```c$/,/^```$/p' "$PMUTAP_SRC/Documentation/library.md" | sed '1d; $d')
}

is_sampling() {
	[[ $(<"/proc/$1/wchan") = *ep*oll* ]]
}

test_it_samples_a_process_until_that_ends() {
	local sampler

	taskset -c 1 crowd 0 30 &
	crowd=$!
	trap 'kill -KILL $crowd 2>/dev/null || :' EXIT
	wait_for test -e ready
	session $crowd >addresses &
	sampler=$!
	wait_for is_sampling $sampler
	expect_match 'anon_inode:\[pmutap\]' "$(ls -l /proc/$sampler/fd)"

	kill -USR1 $crowd
	wait_for test -e 'done'
	kill $crowd
	wait $sampler
	# One for each of 30 ms, but for those that the other CPU's turns make late.
	expect_between 20 31 "$(grep -c '^0x[0-9a-f]*$' addresses)"
}

tap_main "$@"
