#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# How much slower Debian's programs run while they are recorded with whole stacks, and how fast
# the file grows, beside perf's --call-graph dwarf. A program times itself, which leaves out the
# recorder's start and finish. There is one CPU, so what the recorder does meanwhile is in that time.
# Fails if a recorder misses the rate by a tenth, lost samples included. ARCH chooses the guest.
set -eu -o pipefail

if [ "${1-}" != --in-guest ]; then
	exec "$(dirname "$0")/../../scripts/vm" --arch "${ARCH:-x86_64}" --cpus 1 --icount --timeout 3600 \
		-- /src/selftests/bench/programs.sh --in-guest </dev/null
fi
cd "$(mktemp -d)"
export HOME=$PWD PMUTAP_FILE_TIMEOUT=0
PMUTAP=(pmutap record --backend module -g)
PERF=(perf record -N -B --no-bpf-event --call-graph dwarf)

# The recorder finishes starting during the sleep. It loads a table when a sample first needs it, so the
# program first runs for a moment under another name. A guest's nanosecond is an instruction.
cat >timed <<'END'
timeout 0.05 ./rehearsal "${@:2}" >/dev/null
sleep 1
TIMEFORMAT='%3U %3S'
start=$EPOCHREALTIME
{ time "$@" >/dev/null; } 2>cpu || exit
end=$EPOCHREALTIME
echo $((${end/./} - ${start/./})) "$(<cpu)" >took
END

# run [RECORDER...]: leaves the program's microseconds, and its user and system seconds, in "took".
run() {
	rm -f perf.data took
	"$@" bash timed "${program[@]}" 2>log || { cat log >&2; exit 1; }
}

# row HZ RECORDER...: perf reads both recorders' files. The rate is by the program's CPU time.
row() {
	run "${@:2}" -o perf.data -e cpu-clock -F "$1" --
	perf script -i perf.data -G -F comm --show-lost-events |
		awk -v name="${program[0]}" -v hz="$1" -v recorder="$2" -v alone="$alone" -v times="$(<took)" \
			-v bytes="$(stat -c %s perf.data)" '
		/PERF_RECORD_LOST/ { lost += $NF; next }
		{ all++ }
		$1 == name { samples++ }
		END {
			split(times, time)
			rate = (samples + lost) / (time[2] + time[3])
			missed = rate < 0.9 * hz || rate > 1.1 * hz
			printf "%-8s %6d %-7s %8.1f %8.2f%% %9.0f %8d %6d %8.0f%s\n", name, hz, recorder, time[1] / 1000,
				100 * (time[1] / alone - 1), bytes / all * rate / 1024, samples, lost, rate, missed ? "  FAILED" : ""
			exit missed
		}' || status=1
}

# rows COMMAND...
rows() {
	local program=("$@") alone hz

	ln -sf "$(command -v "$1")" rehearsal
	# This reads the program's files and builds its unwind tables.
	run "${PMUTAP[@]}" -e cpu-clock --
	run
	read -r alone _ <took
	printf '%-8s %6s %-7s %8.1f\n' "$1" '' alone "${alone}e-3"
	for hz in 1000 10000; do
		row $hz "${PMUTAP[@]}"
		row $hz "${PERF[@]}"
	done
}

status=0
head -c 300K /usr/bin/python3 >input
printf '%-8s %6s %-7s %8s %9s %9s %8s %6s %8s\n' "$(uname -m)" Hz '' ms slower 'KiB/s' samples lost 'real Hz'
rows xz -T1 -c input
rows sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n limit 125000)
	select sum(length(printf("%d", i))) from n'
exit $status
