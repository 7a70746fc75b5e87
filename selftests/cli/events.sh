#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Events that are given by a PMU's terms, or by the kernel's names for them.
# guests: icount arch=arm64 kernel=6.12
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

PMUS=/sys/bus/event_source/devices
PMU=$(basename $PMUS/armv8*)

# refused MESSAGE EVENT
refused() {
	expect_status 2 "${RECORD[@]}" -e "$2" -- true 2>log
	expect_match "$1" "$(<log)"
}

test_every_spelling_counts_the_same() {
	local events=("$PMU/inst_retired/u" "$PMU/event=0x8,long=0/u" "$PMU/config=8,name=mine/:u"
		inst_retired:u) count want

	pmutap stat --backend module -x ';' -o out \
		-e "instructions:u,{${events[0]},${events[1]}},${events[2]},${events[3]}" -- shares 5
	expect_eq "instructions:u ${events[0]} ${events[1]} mine ${events[3]}" "$(cut -d ';' -f 3 out | xargs)"
	want=$(head -n 1 out | cut -d ';' -f 1)
	expect_between 4e6 7e6 "$want"
	while IFS=";" read -r count _; do
		expect_between "$want * 0.999" "$want * 1.001" "$count"
	done <out
}

test_a_groups_modifiers_reach_its_members() {
	pmutap stat --backend module -x, -o out -e '{cycles,instructions,instructions:k}:uD' -- shares 5
	expect_eq 'cycles:uD instructions:u instructions:k' "$(cut -d, -f 3 out | xargs)"
	# The load is in user code, and the kernel's part is its start and end.
	expect_between 5e6 5.5e6 "$(sed -n '2s/,.*//p' out)"
	expect_between 1e4 4e6 "$(sed -n '3s/,.*//p' out)"
}

test_an_event_may_have_its_own_rate() {
	record -N --no-jitter -c 1000000 -e "$PMU/cpu_cycles,period=100000/u,software/config=0/u" -- shares 90
	our_stacks --samples --event "$PMU/cpu_cycles,period=100000/u" >ours
	expect_shares ours
	expect_between 870 960 "$(weight '' ours)"
	expect_between 84 96 "$(perf script -F event | grep -c software/)"
}

# As on AMD, where the event's number lies in two places. The result is Arm's 0x11.
test_a_term_may_be_split() {
	mkdir -p pmus/cpu/{format,events} pmus/power
	echo 4 >pmus/cpu/type
	echo 99 >pmus/power/type
	echo config:0,4-5 >pmus/cpu/format/event
	echo config:1-3 >pmus/cpu/format/umask
	echo config1:0 >pmus/cpu/format/wide
	echo event=0x3,umask=7 >pmus/cpu/events/named
	mount --bind pmus $PMUS
	trap 'umount $PMUS' EXIT

	record -N -c 5000000 -e cpu/event=3,umask=0/u,cpu/named,umask=0,wide/u -- true
	perf evlist -v >out
	expect_match '^cpu/event=3,umask=0/u: type: 4[, ].*config: 0x11[, ]' "$(<out)"
	expect_match '^cpu/named,umask=0,wide/u: type: 4[, ].*config: 0x11[, ].*config1.*: 0x1' "$(<out)"
	refused "event=8 does not fit in that term's 3 bits" cpu/event=8/
	refused "for 'power', use perf" power/energy-pkg/
}

test_precision_reaches_the_event() {
	record -N -c 5000000 -e "cycles:upp,{$PMU/cpu_cycles/p,instructions,cpu-clock}:ppp" -- true
	expect_eq '2 1 3' "$(perf evlist -v | sed -n 's/.*precise_ip: \([0-9]\).*/\1/p' | xargs)"
	expect_status 2 pmutap stat -e cycles:p -- true
}

test_shared_counters_are_taken_on_request() {
	record -N --counters shared -e cycles:u -- shares 50
	expect_match "counters are shared with the kernel's perf, as asked" "$(<log)"
	our_stacks >ours
	expect_shares ours
	record -N -e cycles:u -- true
	expect_eq 0 "$(grep -c shared log)"
}

test_mistakes_are_explained() {
	refused "no PMU 'cpu'; those that pmutap takes here: $PMU" cpu/event=0x3c/
	refused "no term or event 'umask'" "$PMU/event=8,umask=1/"
	expect_match 'its terms are event, ' "$(<log)"
	refused "no term or event ''" "$PMU//"
	refused "event wants a number" "$PMU/event=-1/"
	refused 'lacks its closing /' "$PMU/event=8"
	refused "modifiers .* not 'x'" "$PMU/event=8/x"
	refused "most precise is :ppp" cycles:pppp
}

test_list_has_the_kernels_names() {
	expect_match "^  $PMU/inst_retired/$" "$(pmutap list --backend module retired)"
}

tap_main "$@"
