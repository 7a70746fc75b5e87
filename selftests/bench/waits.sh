#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# What it costs to learn the causes of waits: a pipe ping-pong under the wall clock, and under
# perf's tracing of every switch and wake-up. ARCH chooses the guest.
set -eu -o pipefail

if [ "${1-}" != --in-guest ]; then
	exec "$(dirname "$0")/../../scripts/vm" --arch "${ARCH:-arm64}" --cpus 1 --icount --timeout 3600 \
		-- /src/selftests/bench/waits.sh --in-guest </dev/null
fi
cd "$(mktemp -d)"
export HOME=$PWD PMUTAP_FILE_TIMEOUT=0
TRIPS=20000

# row [RECORDER...]: the ping-pong times itself. A guest's nanosecond is an instruction.
row() {
	local each

	: >perf.data
	each=$("$@" perf bench sched pipe -l $TRIPS 2>log | awk '/usecs.op/ { print $1 * 1000 }') ||
		{ cat log >&2; return 1; }
	printf '%12.0f %12d  %s\n' "$each" "$(stat -c %s perf.data)" "${*:-alone}"
}

printf '%12s %12s  of %d round trips\n' 'ns each' 'bytes' $TRIPS
row
# The first run builds the unwind tables.
row pmutap record --backend module -e wall-clock -g -- >/dev/null
row pmutap record --backend module -e wall-clock -g --
row perf record -N -B --no-bpf-event -m 16M -g -e sched:sched_switch -e sched:sched_waking -o perf.data --
