#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Time in a BPF program has its name, which is read after the program has gone.
# guests: icount arch=x86_64 kernel=6.12
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

# On x86-64 an addition is one instruction, and so a nanosecond.
expect_named() {
	our_stacks >ours
	expect_between 39e6 42e6 "$(weight "_adder" ours)"
}

test_a_program_that_is_loaded_meanwhile() {
	record -N -e cpu-clock -F 5000 -- bpf_spin 40
	expect_named
}

test_a_program_that_was_loaded_before() {
	local load name

	mkfifo start
	bpf_spin 40 start &
	load=$!
	exec 3>start
	name=$(grep -oE 'bpf_prog_[0-9a-f]{16}_adder' /proc/kallsyms)
	start_recorder -N -e cpu-clock -F 5000 -p $load 3>&-
	exec 3>&-
	wait "$recorder"
	expect_named
	expect_match ";${name}[_ ]" "$(<ours)"
}

tap_main "$@"
