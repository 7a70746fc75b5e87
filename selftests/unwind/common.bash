# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the tests of whole stacks share.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/cli/recording.bash"

# The percentage of perf.data's user stacks that begin at an entry point and have no mark.
whole_share() {
	python3 -B "$PMUTAP_SRC/selftests/unwind/roots.py" perf.data
}

# expect_only LEAF STACK: in the file "stacks", some end in LEAF, and all of those match STACK.
expect_only() {
	local all

	all=$(weight "$1" stacks)
	[ "$all" -gt 0 ] || fail "no stack matches $1 in: $(<stacks)"
	[ "$all" = "$({ grep -E "$2 [0-9]+\$" stacks || :; } | weight "$1" -)" ] ||
		fail "these are not $2: $(grep -E "${1/%\$/ }" stacks | grep -vE "$2 [0-9]+\$")"
}
