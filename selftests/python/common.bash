# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the tests of Python's frames share. $PYTHON is the interpreter.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/unwind/common.bash"

PYTHON=${PYTHON:-python3}
LOAD=$PMUTAP_SRC/selftests/python/load.py
# shellcheck disable=SC2034 # for the tests
MODULE='<module> \(load.py\)'

# run_python NAME...: records those parts of the load, and leaves their stacks in "stacks".
run_python() {
	record -e cpu-clock:u -F 20000 --budget 50 -g -- "$PYTHON" -S "$LOAD" "$@"
	our_stacks >stacks
}

# expect_nearly_only LEAF STACK: of the stacks in "stacks" that have LEAF, 99% match STACK.
expect_nearly_only() {
	local all

	all=$(weight "$1" stacks)
	[ "$all" -gt 0 ] || fail "no stack matches $1 in: $(grep -F load.py stacks | cut -c -300)"
	[ $((100 * $({ grep -E "$2" stacks || :; } | weight "$1" -))) -ge $((99 * all)) ] ||
		fail "these are not $2: $(grep -E "$1" stacks | grep -vE "$2")"
}
