#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# pmutap report beside perf report, on this machine, on generated recordings
# with call chains.  The largest takes 2 GB under build/ while it is read.
set -euo pipefail

cd "$(dirname "$0")/../.."
scripts/install-deps build libs bench
make -s tools >&2
pmutap=$PWD/build/native/bin/pmutap
scratch=$(mktemp -d build/report.XXXXXX)
trap 'rm -rf "$scratch"' EXIT

# generate SAMPLES STACKS
generate() {
	samples=$1 stacks=$2
	python3 -B selftests/report/large.py "$pmutap" "$samples" "$stacks" >"$scratch/perf.data"
}

# measure LABEL COMMAND...
measure() {
	/usr/bin/time -f '%U %S %M' -o "$scratch/used" "${@:2}" -i "$scratch/perf.data" \
		>"$scratch/out" 2>"$scratch/log" || { cat "$scratch/log" >&2; exit 1; }
	grep -q ' main' "$scratch/out"
	awk -v row="$1" -v samples="$samples" -v stacks="$stacks" \
		'{ printf "%-30s %9d %7d %8.2f %8.1f\n", row, samples, stacks, $1 + $2, $3 / 1024 }' \
		"$scratch/used"
}

printf '%-30s %9s %7s %8s %8s\n' '' Samples Stacks 'CPU, s' 'MiB'
generate 1000000 20000
measure 'pmutap report' "$pmutap" report
measure 'perf report -g none' perf report --stdio --no-inline -s dso,sym -g none
measure 'pmutap report -g' "$pmutap" report -g
measure 'perf report' perf report --stdio --no-inline
generate 10000000 20000
measure 'pmutap report' "$pmutap" report
generate 1000000 200000
measure 'pmutap report' "$pmutap" report
