#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# How `record --aggregate` grows: a steady load is recorded for a while, and
# then for ten times as long.  Fails if the file or the memory more than doubles.
set -eu -o pipefail

SHORT=2
LONG=$((10 * SHORT))

if [ "${1-}" != --in-guest ]; then
	exec "$(dirname "$0")/../../scripts/vm" -- /src/selftests/bench/aggregate.sh --in-guest </dev/null
fi
cd "$(mktemp -d)"

# The kernel's own account of the recorder's BPF maps and programs, in KiB.
bpf_memory() {
	awk '/^memlock:/ { bytes += $2 } END { print int(bytes / 1024); exit !NR }' fdinfo
}

# peak_resident COMMAND...: prints KiB. It takes the place of the calling shell.
peak_resident() {
	exec python3 -Sc 'import os, sys
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(usage.ru_maxrss)
sys.exit(status != 0)' "$@"
}

# measure PID SECONDS OPTION...: prints the file's bytes, and the memory's KiB.
measure() {
	local resident maps

	rm -f perf.data fdinfo
	# The command times the sampling, and keeps the recorder alive until it has been looked at.
	# The descriptor of a file that the recorder only glances at may be gone by then.
	# shellcheck disable=SC2016
	resident=$(peak_resident pmutap record --backend module -qN -g -e cpu-clock --paused \
		-p "$1" "${@:3}" -- sh -c 'kill -USR1 $PPID; sleep "$0"; kill -USR1 $PPID
			cat /proc/$PPID/fdinfo/* >fdinfo 2>/dev/null || :' "$2") || exit
	maps=$(bpf_memory) || exit
	echo "$(stat -c %s perf.data) $((resident + maps))"
}

# row NAME PID OPTION...: fails if anything more than doubled.
row() {
	local short long

	short=$(measure "$2" $SHORT "${@:3}") || exit
	long=$(measure "$2" $LONG "${@:3}") || exit
	echo "$short $long" | awk -v name="$1" '{
		printf "%-22s %9d %9d %6.2f %9d %9d %6.2f\n", name, $1, $3, $3 / $1, $2, $4, $4 / $2
		exit $3 > 2 * $1 || $4 > 2 * $2
	}'
}

status=0
printf '%-22s %26s %26s\n' "" "file, bytes" "memory, KiB"
printf '%-22s %9s %9s %6s %9s %9s %6s\n' load "$SHORT s" "$LONG s" ratio "$SHORT s" "$LONG s" ratio

deep 20 1e9 &
row "loop, plain" $! || true
row "loop, aggregated" $! --aggregate || status=1
kill $!

while cat /usr/bin/perf; do :; done | xz -1 >/dev/null &
row "xz, aggregated" $! --aggregate || status=1
kill $!
exit $status
