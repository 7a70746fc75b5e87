# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For the tests of record's BPF options.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/cli/recording.bash"

need_atomics() {
	[ "$PMUTAP_KERNEL" != 5.10 ] || skip "needs BPF's atomic operations"
}

# --filter calls one.
need_global_functions() {
	[ "$PMUTAP_KERNEL" != 5.10 ] || skip "needs BPF's global functions that take pointers"
}

# profile OPTION...: record, see that every sample is accounted for, and export to ./stacks.
# Only user code is sampled, since an emulator takes seconds to list the kernel's symbols.
# Without jitter, a load's length gives the number of its samples. But several in a row may
# meet the load's system call for the time, so a count needs room for that.
profile() {
	record -N --no-jitter -e cpu-clock:u "$@"
	expect_balance
	our_stacks >stacks
}

# refused STATUS OPTION...: record must not start the command, or touch the output.
refused() {
	expect_status "$1" "${RECORD[@]}" "${@:2}" -- touch ran 2>log
	if [ -e ran ] || [ -e perf.data ]; then
		fail "'${*:2}' was refused too late"
	fi
}

# expect_share LOW HIGH REGEX
expect_share() {
	expect_between "$1" "$2" "$(share "$3" stacks)"
}

# expect_like_plain REGEX...: each has a real share in ./plain, and the same within 3 points.
expect_like_plain() {
	local part plain

	for part; do
		plain=$(share "$part" plain)
		expect_between 5 100 "$plain"
		expect_share "$plain - 3" "$plain + 3" "$part"
	done
}
