# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the tests of the recording commands share.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

# If its standard input is a pipe, perf reads that rather than perf.data.
exec </dev/null

# With --backend module the recorder fails rather than use the kernel's perf.
RECORD=(pmutap record --backend module)

# A busy host, or an idle --icount guest, makes any wait for a file look long.
export PMUTAP_FILE_TIMEOUT=0

# For tests on the host, which use --backend perf.
need_kernel_perf() {
	perf stat -e cpu-clock:u -o /dev/null true 2>/dev/null ||
		skip "perf_event_open on one's own processes"
}

# record OPTION...: what it says goes to the file "log".
record() {
	"${RECORD[@]}" "$@" 2>log || fail "record $* exited with $?: $(<log)"
}

# start_recorder OPTION...: in the background, until it is sampling. Sets $recorder.
# It must have no command, or be paused or a flight recorder, to say that it is.
start_recorder() {
	: >log
	"${RECORD[@]}" "$@" 2>log &
	recorder=$!
	wait_for says_or_ended 'Ctrl-C ends it|kill -USR'
}

says_or_ended() {
	grep -qE "$1" log || ! kill -0 "$recorder" || return 1
	expect_match "$1" "$(<log)"
}

stop_recorder() {
	kill -INT "$recorder"
	wait "$recorder" || fail "the recorder exited with $?: $(<log)"
}

# start_crowd THREADS MS: sets $crowd, which ends with the test case.
start_crowd() {
	crowd "$@" &
	crowd=$!
	trap 'kill -KILL "$crowd" ${recorder-} 2>/dev/null || :' EXIT
	wait_for test -e ready
}

# Have the crowd start a new thread that spins, and wait until that is done.
work() {
	rm -f 'done'
	kill -USR1 "$crowd"
	wait_for test -e 'done'
}

# closing WHAT: the number before WHAT in the closing line, or 0.
closing() {
	tail -n 1 log | sed 's/\([0-9]\),\([0-9]\)/\1\2/g' | awk -v what=" $1" '{
		n = split(substr($0, 1, index($0, what)), words, " ")
		print n ? words[n] : 0
	}'
}

# The closing line's kept samples and losses must sum to those taken.
expect_balance() {
	expect_eq "$(closing 'samples taken')" "$(tail -n 1 log |
		sed 's/\([0-9]\),\([0-9]\)/\1\2/g; s/.*taken,//; s/;.*//' |
		awk '{ for (i = 1; i <= NF; i++) sum += $i } END { print sum }')"
}

# our_stacks [OPTION...] and perf_stacks [OPTION...]: lines "comm;outer;...;inner WEIGHT".
# A reader that fails also prints no stacks, which must not pass for a weight of 0: it fails the
# case, even from a process substitution. Only an export that says it has nothing returns 1.
our_stacks() {
	local said status=0

	{ said=$(pmutap export --format folded --no-inline "$@" 2>&1 >&3); } 3>&1 || status=$?
	[ -z "$said" ] || echo "$said" >>export.log
	[ $status = 0 ] || [[ $status = 1 && $said =~ 'has no samples'|'is selected' ]] ||
		fail "export $* exited with $status: $said"
	return $status
}

perf_stacks() {
	perf script --no-inline -F comm,period,ip,sym "$@" 2>>perf.log | awk '
		function flush() { if (comm != "") print comm stack, period; comm = stack = "" }
		/^\t/ { stack = ";" $2 stack; next }
		{ flush(); comm = $1; period = $2; if (NF > 2) stack = ";" $4 }
		END { flush() }' || fail "perf script $* failed: $(<perf.log)"
}

# weight REGEX FILE: of the stacks that match. share REGEX FILE: the same, in percent.
weight() {
	awk -v regex="$1" '{ weight = $NF; sub(/ [0-9]+$/, "") } $0 ~ regex { sum += weight }
		END { printf "%.0f\n", sum }' "$2"
}

share() {
	awk "BEGIN { printf \"%.2f\n\", 100 * $(weight "$1" "$2") / ($(weight '' "$2") + 1e-9) }"
}

# read_with_both FILE: with pmutap into the file "ours", and with stock perf into "perfs".
read_with_both() {
	our_stacks -i "$1" >ours
	perf_stacks -i "$1" >perfs
}

# expect_shares FILE...: of the stacks of the workload "shares".
expect_shares() {
	local file

	for file; do
		expect_between 57 63 "$(share ';sixty(;|$)' "$file")"
		expect_between 27 33 "$(share ';thirty(;|$)' "$file")"
		expect_between 7 13 "$(share ';ten(;|$)' "$file")"
	done
}

# expect_leaves FILE...: of the stacks of a "leaves" workload.
expect_leaves() {
	local file name

	for file; do
		for name in frameless framed; do
			expect_between 40 55 "$(share ";main;outer;caller;$name\$" "$file")"
			expect_eq "$(weight ";$name\$" "$file")" \
				"$(weight ";main;outer;caller;$name\$" "$file")"
		done
	done
}
