#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# stat, list, doctor and top on the module, and what they and record do without it.
# guests: icount arch=arm64 kernel=6.12
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

STAT=(pmutap stat --backend module)
# Debian 12's libpfm4 does not know the guest's Cortex-A72, whose events are the A57's.
export LIBPFM_FORCE_PMU=arm_ac57

# field N EVENT FILE: of CSV.
field() {
	awk -F, -v n="$1" -v event="$2" '$3 == event { print $n }' "$3"
}

unloaded() {
	trap 'modprobe pmutap' EXIT
	rmmod pmutap
}

test_stat_table_has_counts_and_ratios() {
	expect_status 3 "${STAT[@]}" -- sh -c 'shares 20; exit 3' 2>out
	expect_match '^ +2[0-9]\.[0-9]{2} msec task-clock +# +[01]\.[0-9]{3} CPUs utilized' "$(<out)"
	# Under --icount a nanosecond, a cycle and an instruction are all the same.
	expect_match '^ +2[0-9],[0-9]{3},[0-9]{3} +cycles +# +(1\.0|0\.9)[0-9]{2} GHz' "$(<out)"
	expect_match 'instructions +# +(1\.00|0\.99)[0-9] insn per cycle' "$(<out)"
	expect_match '<not supported> +branch-misses' "$(<out)"
}

test_stat_agrees_with_perf() {
	local theirs

	perf stat -x, -e instructions:u -o theirs -- xz -c /etc/passwd >/dev/null
	"${STAT[@]}" -x, -e '{instructions:u,r08:u,INST_RETIRED:u}' -o ours -- \
		xz -c /etc/passwd >/dev/null
	theirs=$(field 1 instructions:u theirs)
	for event in instructions:u r08:u INST_RETIRED:u; do
		expect_between "$theirs * 0.98" "$theirs * 1.02" "$(field 1 $event ours)"
	done
}

test_stat_scales_shared_counters() {
	"${STAT[@]}" -x, -e "$(printf 'instructions,%.0s' {1..12})cycles" -o out -- shares 100
	for value in $(field 1 instructions out); do
		expect_between 97e6 107e6 "$value"
	done
	expect_between 35 65 "$(field 5 instructions out | head -n 1)"

	"${STAT[@]}" -e "$(printf 'instructions,%.0s' {1..12})task-clock" -o out -- shares 20
	expect_match 'instructions .*\(scaled from [1-8][0-9]\.[0-9]%\)$' "$(<out)"
	expect_match 'task-clock .*CPUs utilized$' "$(<out)"
}

test_stat_repeats_as_json() {
	"${STAT[@]}" -r 3 -j -e task-clock -o out -- sh -c 'echo >>runs; shares 10'
	expect_eq 3 "$(wc -l <runs)"
	expect_match '^\{"counter-value": "1[0-4]\.[0-9]+", "unit": "msec", "event": "task-clock", "variance": [0-9.]+,.*\}$' "$(<out)"
}

test_stat_intervals_of_a_process() {
	shares 1
	shares 100 &
	"${STAT[@]}" -I 20ms -x, -e task-clock -p $! -o out
	expect_between 4 7 "$(wc -l <out)"
	expect_between 18 22 "$(sed -n 2p out | cut -d, -f2)"
}

test_stat_refuses_a_named_event_that_is_missing() {
	expect_status 1 "${STAT[@]}" -e branch-misses -- true 2>log
	expect_match 'cannot open branch-misses' "$(<log)"
}

test_list_shows_what_opens() {
	pmutap list --backend module >out
	for name in cycles instructions cpu-clock wall-clock; do
		expect_match "^  $name " "$(<out)"
	done
	expect_eq 0 "$(grep -cE 'nmi-clock|branch-misses' out)"
	expect_match 'nmi-clock +unavailable: .*x86' "$(pmutap list --all nmi)"
}

test_list_has_the_vendors_names() {
	[ "$PMUTAP_KERNEL" != latest ] || skip "needs a libpfm4 that takes the generic name of an Arm PMU"
	expect_match '^  INST_RETIRED ' "$(pmutap list --backend module)"
}

test_doctor_finds_nothing_wrong_and_names_other_users() {
	perf stat -e cycles -o /dev/null -- pmutap doctor >out
	expect_match '^ok +module' "$(<out)"
	expect_match '^ok +PMU .*direct or shared' "$(<out)"
	expect_match '^note +interrupts .*charged to the code that turns them on' "$(<out)"
	expect_match 'fix: boot with irqchip.gicv3_pseudo_nmi=1' "$(<out)"
	expect_match '^note +PMU +perf \(pid [0-9]+\)' "$(<out)"

	expect_status 1 as_user pmutap doctor >out
	expect_match '^PROBLEM +module +you may not open /dev/pmutap' "$(<out)"
	expect_match 'fix: sudo usermod -aG pmutap' "$(<out)"
}

test_doctor_reports_a_lowered_sample_rate() {
	local limit=/proc/sys/kernel/perf_event_max_sample_rate before

	before=$(<$limit)
	echo 2500 >$limit
	pmutap doctor >out || :
	echo "$before" >$limit
	expect_match '^note +sample rate .* 2,500 Hz' "$(<out)"
}

test_top_prints_tables_until_the_process_ends() {
	deep 1 100 &
	pmutap top --backend module -e cycles:u -d 30ms -p $! >out
	expect_between 2 5 "$(grep -c '^pmutap top: .* samples of cycles:u, 0 lost' out)"
	expect_match '^ *(9[0-9]|100)\.[0-9]+% +deep +descend$' "$(<out)"
}

test_top_hides_either_side_of_one_thread() {
	local top=(pmutap top --backend module -e cycles -z -d 20ms --iterations 1 -s file)

	nice -n 10 dd if=/dev/zero of=/dev/null bs=1 count=9999999 &
	crowd=$!
	trap 'kill $crowd' EXIT
	expect_eq '' "$("${top[@]}" -K -t $crowd | tee out | grep kallsyms || :)"
	expect_match '% +(dd|libc.so.6)$' "$(<out)"
	expect_match '^100.00% +\[kernel.kallsyms\]$' "$("${top[@]}" -U -t $crowd)"
}

test_without_the_module_the_kernels_perf_serves_aloud() {
	unloaded
	pmutap record -e cycles:u -c 100000 -- shares 50 2>log
	expect_match "module is not loaded, so this uses the kernel's perf" "$(<log)"
	expect_match 'lost by that: wall-clock' "$(<log)"
	our_stacks >ours
	expect_shares ours

	pmutap stat -x, -o out -- shares 10 2>log
	expect_match "uses the kernel's perf" "$(<log)"
	expect_between 10e6 13e6 "$(field 1 cycles out)"

	expect_status 1 pmutap record -e wall-clock -- true 2>log
	expect_match 'wall-clock needs the pmutap module' "$(<log)"
	expect_status 1 "${RECORD[@]}" -- true 2>log
	expect_status 1 pmutap doctor >out
	expect_match 'fix: sudo modprobe pmutap' "$(<out)"
}

tap_main "$@"
