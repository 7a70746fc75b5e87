#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: icount kernel=6.12 suite=debug
# Code that a program has generated or moved has its names in the recording.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/unwind/common.bash"

CLOCK=(-e cpu-clock:u -F 10000)
# With a /tmp that ends with it.
CONTAINER=(unshare -pmf sh -c 'mount -t tmpfs none /tmp && exec "$@"' -)

test_a_map_outlives_its_container() {
	record "${CLOCK[@]}" -- "${CONTAINER[@]}" generates map 30
	our_stacks -c generates >stacks
	expect_between 95 100 "$(share ';first$' stacks)"
	expect_eq "$(closing kept)" "$(perf script -F tid | wc -l)"
}

test_each_file_of_a_series_has_the_map() {
	local file named=0

	record "${CLOCK[@]}" --switch-output=4K -- "${CONTAINER[@]}" chrt -i 0 generates map 40
	for file in perf.data.*; do
		our_stacks -i "$file" >stacks || continue
		expect_eq 0 "$(weight '\[JIT\]' stacks)"
		[ "$(weight ';first$' stacks)" = 0 ] || ((++named))
	done
	expect_between 3 100 $named
}

test_a_jitdump_gives_lines_and_follows_code_that_moves() {
	record "${CLOCK[@]}" -m 1 -- "${CONTAINER[@]}" chrt -i 0 generates dump 30
	our_stacks -c generates >stacks
	expect_between 63 68 "$(share ';first$' stacks)"
	expect_between 31 35 "$(share ';second$' stacks)"
	pmutap report -c generates --sort line -t ' ' >lines 2>>export.log
	expect_between 63 68 "$(awk '$NF == "source.js:10" { print $1 }' lines)"
	# shellcheck disable=SC2002 # a real pipe
	expect_match 'generated code has moved' "$(cat perf.data | pmutap report -i - 2>&1)"
}

test_perfs_own_recording_needs_no_inject() {
	perf record -q --no-buildid --no-bpf-event -k mono "${CLOCK[@]}" -- generates dump 30
	our_stacks >stacks
	expect_between 31 35 "$(share ';second$' stacks)"
}

test_a_stale_map_another_users_or_a_link_is_not_kept() {
	local plant

	for plant in ': ; first' 'touch -d 2020-01-01 perf-1.map; JIT' 'chown 1000 perf-1.map; JIT' \
		'mv perf-1.map other && ln -s other perf-1.map; JIT'; do
		record "${CLOCK[@]}" -- "${CONTAINER[@]}" sh -c \
			"cd /tmp && echo 0 7fffffffffffffff first >perf-1.map && ${plant%;*} && exec generates none 10"
		our_stacks -c generates >stacks
		expect_between 80 100 "$(share "${plant#*; }" stacks)"
	done
}

test_text_that_was_moved_keeps_its_names_and_its_table() {
	local whole='^moves_text;_start;__libc_start_main;[^;]+;main;caller;moved_loop'

	record "${CLOCK[@]}" -g -- moves_text 30
	our_stacks >stacks
	expect_between 90 100 "$(share "$whole\$" stacks)"

	moves_text 30 wait &
	wait_for test -e ready
	record "${CLOCK[@]}" -g -p $! -- sh -c 'touch go; sleep 1'
	our_stacks >stacks
	expect_between 95 100 "$(share "$whole\$" stacks)"
}

tap_main "$@"
