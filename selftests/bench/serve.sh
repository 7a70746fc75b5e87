#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# What `pmutap serve` costs while a client scrapes one profile after another, in two guests.
# "busy" counts instructions on one CPU that redis, its benchmark and gcc keep full. It fails at 1%
# of that CPU or at 100 MiB. "churn" runs 100,000 short processes in real time, and fails if the
# memory or the build-id cache grows with their number. Name one of the two to run only that.
set -eu -o pipefail

if [ "${1-}" != --in-guest ]; then
	status=0
	(($#)) || set -- busy churn
	for part; do
		case $part in
		busy) guest=(--cpus 1 --icount) ;;
		churn) guest=(--cpus 2 --append 'mitigations=off init_on_alloc=0') ;;
		*) echo "Usage: $0 [busy] [churn]" >&2 && exit 2 ;;
		esac
		"$(dirname "$0")/../../scripts/vm" --arch "${ARCH:-x86_64}" "${guest[@]}" --timeout 3600 \
			--package redis-server --package gcc -- /src/selftests/bench/serve.sh --in-guest "$part" \
			</dev/null || status=1
	done
	exit $status
fi
cd "$(mktemp -d)"
export HOME=$PWD PMUTAP_FILE_TIMEOUT=0
GROUP=/sys/fs/cgroup/serve
URL=127.0.0.1:7463
SCRAPE_SECONDS=10
# What --max-growth lets a worker gain before it is replaced.
GROWTH_MIB=16
# This script's own programs and libraries, each of which gets a table whenever it is first sampled.
OWN_FILES=20
status=0

# figure WHAT VALUE [BOUND]: both are awk's expressions, and the value must be below the bound.
figure() {
	awk -v what="$1" "BEGIN {
		value = $2; bound = ${3:--1}; missed = bound >= 0 && value >= bound
		printf value == int(value) ? \"%-58s %9d\" : \"%-58s %9.2f\", what, value
		print bound < 0 ? \"\" : sprintf(\"  < %g%s\", bound, missed ? \"  FAILED\" : \"\")
		exit missed
	}" || status=1
}

# A cgroup of its own accounts for every worker and helper, those that have ended too.
start_server() {
	busybox ip link set lo up
	mkdir $GROUP
	(echo 0 >$GROUP/cgroup.procs && exec pmutap serve --backend module --listen $URL) 2>log &
	until grep -qs Ctrl-C log; do
		kill -0 $! || { cat log >&2; exit 1; }
		sleep 0.1
	done
	watch_memory &
}

# cpu_microseconds CGROUP
cpu_microseconds() {
	awk '$1 == "usage_usec" { print $2 }' "$1/cpu.stat"
}

# resident FIELD: KiB, over the server's processes. A page that they share counts for each.
resident() {
	local pid name kib sum=0

	for pid in $(<$GROUP/cgroup.procs); do
		while read -r name kib _; do
			[ "$name" != "$1:" ] || sum=$((sum + kib))
		done <<<"$(cat "/proc/$pid/status" 2>/dev/null)"
	done
	echo $sum
}

# Each process's own peak is added, whether or not they fell together.
watch_memory() {
	while resident VmHWM >>peaks; do
		sleep 1
	done
}

peak_resident() {
	resident VmHWM | sort -n - peaks | tail -n 1
}

# scrape SECONDS
scrape() {
	busybox wget -q -O profile --header "Authorization: Bearer $(<.pmutap-token)" \
		"http://$URL/debug/pprof/profile?seconds=$1"
}

# metric REGEX: the sum of those that match.
metric() {
	busybox wget -q -O - http://$URL/metrics | awk -v name="^$1" '$1 ~ name { sum += $2 } END { print sum + 0 }'
}

# losses [BOUND]: a server that drops its work would be cheap.
losses() {
	figure "samples lost, or skipped over the budget" "$(metric 'pmutap_samples_total.*"(lost|skipped_over)')" "$@"
	figure "records of processes lost" "$(metric pmutap_lost_process_records)" "$@"
	figure "workers that failed" "$(metric pmutap_workers_failed)" 1
}

compile() {
	gcc -O2 -D_GNU_SOURCE -I/src/include -I/src/include/uapi -c -o object "$1"
}

# A task's CPU time includes its interrupts, so sampling adds to it and the server's own work does not.
# Two compilations differ by a few hundredths of a percent anyway.
compiler_microseconds() {
	local group=/sys/fs/cgroup/compiler$1

	mkdir "$group"
	(echo 0 >"$group/cgroup.procs" && compile /src/tools/lib/event.c) || exit
	cpu_microseconds "$group"
}

# missing NAME...: how many are not in the last profile, which has only the names that its samples use.
missing() {
	echo $(($# - $(gzip -dc profile | grep -aoFf <(printf '%s\n' "$@") | sort -u | wc -l)))
}

busy() {
	local alone sampled loads=() start used warm elapsed file

	echo "serve on one busy CPU, where a nanosecond is an instruction"
	compile /src/tools/lib/event.c
	alone=$(compiler_microseconds 1)
	start_server
	redis-server --bind 127.0.0.1 --save '' >/dev/null &
	until redis-cli -h 127.0.0.1 ping &>/dev/null; do sleep 0.1; done

	# The first profile waits for unwind tables and symbols, which later ones have. Most of it is idle.
	scrape 20 &
	sleep 1
	compile /src/tools/lib/ring.c
	redis-benchmark -h 127.0.0.1 -n 3000 -q -c 10 -t set,get >/dev/null
	wait $!
	sampled=$(compiler_microseconds 2)

	redis-benchmark -h 127.0.0.1 -l -q -c 10 -t set,get >/dev/null &
	loads+=($!)
	while :; do for file in /src/tools/lib/*.c; do compile "$file"; done; done &
	loads+=($!)
	# A table is built once for each file, at its first sample, and then comes from the cache.
	scrape $SCRAPE_SECONDS
	warm=$(cpu_microseconds $GROUP) start=${EPOCHREALTIME/./}
	scrape $SCRAPE_SECONDS
	used=$(($(cpu_microseconds $GROUP) - warm)) elapsed=$((${EPOCHREALTIME/./} - start))
	kill "${loads[@]}"

	figure "CPU to start and to give the first two profiles, ms" "$warm / 1000"
	figure "CPU of the server and its helpers from then on, %" "100 * $used / $elapsed"
	figure "CPU that the kernel's sampling adds to a compilation, %" "100 * ($sampled / $alone - 1)"
	figure "both, %" "100 * ($used / $elapsed + $sampled / $alone - 1)" 1
	figure "peak resident memory, MiB" "$(peak_resident) / 1024" 100
	figure "loads that the profile lacks" "$(missing processCommand redis-benchmark /cc1)" 1
	losses 1
}

# `/dev/fd/3 COUNT` runs a program that only exits, COUNT times. Both are deleted, so that the server
# has to keep copies of them in the cache.
build_spawner() {
	gcc -O2 -static -nostartfiles -Wl,--build-id,-z,noseparate-code,-z,norelro -o short -x c - <<-'END'
		#include <unistd.h>

		void _start(void)
		{
			_exit(0);
		}
	END
	gcc -O2 -static -Wl,--build-id -o spawn -x c - <<-'END'
		#include <stdlib.h>
		#include <sys/wait.h>
		#include <unistd.h>

		int main(int argc, char **argv)
		{
			for (int left = atoi(argv[1]), status; left; left--) {
				if (!vfork()) {
					execle("/proc/self/fd/4", "short", NULL, NULL);
					_exit(1);
				}
				if (wait(&status) < 0 || status)
					return 1;
			}
			return 0;
		}
	END
	exec 3<spawn 4<short
	rm spawn short
}

# after COUNT: runs that many processes under the scraper, and sets $memory and $cache, in KiB, and $files.
after() {
	local scraper other

	rm -f enough
	until [ -e enough ]; do scrape $SCRAPE_SECONDS; done &
	scraper=$!
	taskset -c 0 /dev/fd/3 $(($1 / 2)) &
	other=$!
	taskset -c 1 /dev/fd/3 $(($1 / 2))
	wait $other
	: >enough
	wait $scraper
	# Two workers overlap while one hands over. The peak has that; this figure is of one.
	sleep 2
	while (($(pgrep -cx -P "$(pgrep -ox pmutap)" pmutap-worker) > 1)); do sleep 1; done
	memory=$(resident VmRSS)
	cache=$(du -sk .debug | cut -f 1)
	files=$(find .debug -type f | wc -l)
}

churn() {
	local memory cache files first_memory first_files

	echo "serve over 100,000 short processes"
	build_spawner
	start_server
	after 10000
	first_memory=$memory first_files=$files
	figure "resident memory after 10,000, MiB" "$memory / 1024"
	figure "build-id cache after 10,000, KiB" "$cache"
	after 90000
	figure "resident memory after 100,000, MiB" "$memory / 1024" "$first_memory / 1024 + $GROWTH_MIB"
	figure "build-id cache after 100,000, KiB" "$cache"
	figure "files that it gained" "$((files - first_files))" $OWN_FILES
	figure "peak resident memory, MiB" "$(peak_resident) / 1024" 100
	figure "workers started" "$(metric pmutap_workers_started)"
	# In real time an emulated sample costs many times what the budget was made for.
	losses
}

if [ "$2" = busy ]; then
	busy
else
	churn
fi
exit $status
