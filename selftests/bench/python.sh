#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# What a sample of Debian's Python costs, by how many Python frames it has. ARCH chooses the guest.
set -eu -o pipefail

if [ "${1-}" != --in-guest ]; then
	exec "$(dirname "$0")/../../scripts/vm" --arch "${ARCH:-arm64}" --cpus 1 --icount --timeout 3600 \
		-- /src/selftests/bench/python.sh --in-guest </dev/null
fi
cd "$(mktemp -d)"
export HOME=$PWD PMUTAP_FILE_TIMEOUT=0
PERIOD=100000

# A thread's CPU time includes its interrupts, and a guest's nanosecond is an instruction. The loop
# allocates nothing, so it runs the same instructions each time.
cat >loop.py <<'END'
import itertools, sys, time
def down(depth, n):
    if depth > 2:
        return down(depth - 1, n)
    start = time.thread_time_ns()
    for _ in itertools.repeat(None, n): pass
    return time.thread_time_ns() - start
for _ in range(4):
    down(2, 200000)
    time.sleep(1)
print(down(int(sys.argv[1]), 3000000))
END

# row FRAMES OPTION...
row() {
	local alone sampled

	alone=$(python3 -S loop.py "$1")
	sampled=$(pmutap record --backend module -q -m 16M -e cpu-clock:u -c $PERIOD "${@:2}" -- python3 -S loop.py "$1")
	printf '%12d %8d  %s\n' $(((sampled - alone) * PERIOD / sampled)) "$1" "${*:2}"
}

printf '%12s %8s\n' 'ns a sample' frames
row 20 --no-jitter
row 2 --no-jitter -g
row 20 --no-jitter -g
