#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# scripts/check-hardware where there are no counters: what it skips, loads, restores and reports.
# guests: icount+noload arch=x86_64 kernel=6.12 suite=debug
# shellcheck source=/dev/null disable=SC2016
. "$PMUTAP_SRC/selftests/lib/tap.sh"

MAX_RATE=/proc/sys/kernel/perf_event_max_sample_rate
export SPIN_MS=100

check() {
	"$PMUTAP_SRC/scripts/check-hardware" --load "$(modinfo -n pmutap)" "$@"
}

# stand_in PROGRAM SCRIPT: the check finds this first. perf is hidden too, which saves its slow start.
stand_in() {
	mkdir -p bin
	printf '#!/bin/bash\nexit 127\n' >bin/perf
	printf '#!/bin/bash\n%s\n' "$2" >"bin/$1"
	chmod +x bin/*
	export PMUTAP_BUILD=$PWD
}

test_says_how_to_load_the_module() {
	expect_status 2 "$PMUTAP_SRC/scripts/check-hardware" 2>out
	expect_match "modprobe pmutap" "$(<out)"
	expect_status 2 check --load /etc/passwd >out 2>&1
	expect_match 'would not load' "$(<out)"
	expect_match 'did not finish' "$(<hardware-report.txt)"
}

test_refuses_bad_options() {
	expect_status 2 check --only speed
	expect_status 2 check --output
	expect_status 2 check --output missing/report
	expect_status 2 check --quickly
	expect_eq '' "$(ls)"
}

test_checks_the_clock_and_unloads() {
	local report

	check >out
	report=$(<hardware-report.txt)
	expect_match '^Skipped: hardware events' "$report"
	expect_match 'virtual machine' "$report"
	expect_match '^Hypervisor: yes' "$report"
	expect_match '^ok +module +loaded' "$report"
	expect_eq 'clock clock clock' "$(awk '$NF == "ok" { print $2 }' <<<"$report" | xargs)"
	expect_match '^sample-clock +[0-9]+ +[0-9]+ ' "$report"
	expect_match 'No hardware counter was checked' "$report"
	expect_match "^The report is $PWD/hardware-report.txt" "$(<out)"
	[ ! -e /sys/module/pmutap ] || fail "the module is still loaded"
}

test_a_wrong_profile_fails() {
	stand_in shares 'exec deep 1 20'
	expect_status 1 check --only profiles >out
	expect_match 'perf is missing' "$(<out)"
	expect_match 'sixty.* 60.0 +0.0 +FAILED' "$(<out)"
}

test_an_interrupted_check_restores_the_machine() {
	local rate

	rate=$(<$MAX_RATE)
	stand_in overhead "echo 5000 >$MAX_RATE; kill \$PPID"
	expect_status 2 check --only cost >out
	expect_match 'did not finish' "$(<hardware-report.txt)"
	expect_eq "$rate" "$(<$MAX_RATE)"
	[ ! -e /sys/module/pmutap ] || fail "the module is still loaded"
}

test_the_report_names_nobody() {
	stand_in overhead 'echo "pmutap: seen on $(uname -n) by alice in /home/bob/x, Comm: payroll" >/dev/kmsg
		echo "firewall: SRC=192.0.2.7" >/dev/kmsg'
	SUDO_USER=alice check --only cost >out
	expect_match 'pmutap: seen on NAME by NAME in /home/NAME/x, Comm: PROCESS$' "$(<hardware-report.txt)"
	expect_status 1 grep -E "\b$(uname -n)\b|alice|bob|payroll|192\.0\.2|$PWD" hardware-report.txt
}

tap_main "$@"
