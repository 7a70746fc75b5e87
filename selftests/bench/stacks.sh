#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Whole stacks on Debian's programs: how many there are, and what they cost.
# Each program starts with no table, in the module or in the cache. ARCH chooses the guest.
set -eu -o pipefail

if [ "${1-}" != --in-guest ]; then
	exec "$(dirname "$0")/../../scripts/vm" --arch "${ARCH:-x86_64}" --cpus 1 --icount --timeout 3600 \
		--package redis-server -- /src/selftests/bench/stacks.sh --in-guest </dev/null
fi
cd "$(mktemp -d)"
export HOME=$PWD PMUTAP_FILE_TIMEOUT=0
RATE=(-e cpu-clock -F 4000)

# ms COMMAND...: a guest's millisecond is a million instructions.
ms() {
	local start=$EPOCHREALTIME

	"$@" >/dev/null 2>log || { cat log >&2; return 1; }
	awk "BEGIN { printf \"%.1f\", ($EPOCHREALTIME - $start) * 1000 }"
}

bytes_each() {
	echo $(($(stat -c %s perf.data) / $(perf script -G -F tid | wc -l)))
}

# row NAME COMMAND...
row() {
	local alone cold warm whole bytes

	ms "${@:2}" >/dev/null
	alone=$(ms "${@:2}")
	rm -rf .debug/.pmutap
	cold=$(ms pmutap record --backend module "${RATE[@]}" -g -- "${@:2}")
	whole=$(python3 -B /src/selftests/unwind/roots.py perf.data)
	bytes=$(bytes_each)
	warm=$(ms pmutap record --backend module "${RATE[@]}" -g -- "${@:2}")
	printf '%-10s %7s %8s %8s %8s %6s\n' "$1" "$whole" "$alone" "$cold" "$warm" "$bytes"
}

head -c 200K /usr/bin/python3 >input
printf '%-10s %7s %8s %8s %8s %6s\n' "$(uname -m)" 'whole %' 'alone ms' 'cold' 'warm' 'bytes'
row xz xz -T1 -c input
row sqlite3 sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n limit 50000)
	select sum(length(printf("%d", i))) from n'
row python3 python3 -c 'import json; [json.dumps([i] * 9) for i in range(5000)]'
row redis sh -c 'redis-server --port 0 --unixsocket socket --save "" & until [ -S socket ]; do sleep 0.01; done
	redis-benchmark -s socket -n 3000 -t set,lpush -q; redis-cli -s socket shutdown; wait'
# shellcheck disable=SC2016
row short sh -c 'for i in $(seq 60); do ls / | sort; done'

echo
rm -rf .debug/.pmutap
for graph in fp table; do
	# shellcheck disable=SC2016
	time=$(ms pmutap record -e cpu-clock -a --call-graph $graph -- sh -c 'grep VmHWM /proc/$PPID/status >memory')
	echo "record -a --call-graph $graph, start to finish: $time ms, $(awk '{ print $2 }' memory) KiB resident"
done
