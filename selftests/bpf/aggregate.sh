#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: icount arch=arm64 kernel=6.12 suite=debug
# pmutap record --aggregate, by frame pointers; unwind/programs has it by tables.
# Every workload has exited before its stacks are written.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/bpf/common.bash"

MS=1000000

setup_once() {
	need_atomics
}

test_the_aggregated_profile_agrees_with_the_plain_one() {
	local parts=(';main;sixty$' ';main;thirty$' ';main;ten$')

	profile --call-graph fp -F 10000 -- shares 50
	mv stacks plain
	profile --call-graph fp -F 10000 --aggregate -- shares 50
	expect_like_plain "${parts[@]}"
	expect_between "$(weight '' plain) * 0.97" "$(weight '' plain) * 1.03" "$(weight '' stacks)"
	expect_eq 0 "$(closing lost)"
	expect_between 3 "$(closing kept) / 8" "$(closing stacks)"
	expect_match ' (5[7-9]|6[0-2])\.[0-9]+%.* sixty' "$(pmutap report)"

	# Stock perf finds one sample a stack, and the same shares.
	perf_stacks -i perf.data >stacks
	expect_eq "$(closing stacks)" "$(wc -l <stacks)"
	expect_like_plain ';sixty$' ';thirty$' ';ten$'
}

test_the_caller_of_a_frameless_leaf_is_kept() {
	profile --call-graph fp -F 10000 -- leaves 20
	mv stacks plain
	profile --call-graph fp -F 10000 --aggregate -- leaves 20
	expect_like_plain ';outer;caller;framed$' ';frameless$'
	expect_eq 0 "$(weight ';caller;caller|;framed;framed' stacks)"
	[ "$(uname -m)" != aarch64 ] || expect_like_plain ';outer;caller;frameless$'
}

test_kernel_frames_lie_on_top_of_the_users() {
	record -N --call-graph fp -F 10000 --aggregate -- dd if=/dev/zero of=/dev/null bs=1M count=100 status=none
	our_stacks >stacks
	expect_share 75 100 '^dd;_start;.*;main;.*;ksys_read;vfs_read;'
	[ "$PMUTAP_KERNEL" = latest ] ||
		expect_share 75 100 '^dd;(.*;)?(__libc_)?read;.*;ksys_read;vfs_read;'
	expect_eq 1 "$(our_stacks --samples | awk '/;vfs_read;.*clear_user / { print $NF }' | sort -u)"
}

# Debian's liblzma is stripped, so only its unwind tables say where its functions start.
test_a_function_has_one_sample_with_all_its_weight() {
	local load=(sh -c 'head -c 200K /usr/bin/bash | xz -1 >/dev/null') hottest

	profile -c 10000 -- "${load[@]}"
	mv stacks plain
	hottest=$(grep '^xz;liblzma' plain | sort -k 2n | tail -n 1 | sed 's/ .*//; s/+/[+]/')
	expect_between 10 10000 "$(perf script -F ip,dso | grep liblzma | sort -u | wc -l)"

	profile -c 10000 --aggregate -- "${load[@]}"
	expect_like_plain "^$hottest$"
	expect_eq $((10000 * $(closing kept))) "$(weight '' stacks)"
	expect_eq 1 "$(our_stacks --samples | awk '/^xz;liblzma/ { print $NF }' | sort -u)"
}

test_a_filter_applies_and_an_exec_keeps_its_own_symbols() {
	profile --aggregate --filter 'comm != deep' -- \
		setarch -R sh -c 'deep 1 60; leaves 40; exec shares 40'
	expect_share 0 0 '^deep;'
	expect_share 40 52 '^leaves;frame'
	expect_share 40 52 '^shares;(sixty|thirty|ten)$'
	expect_between 228 280 "$(closing 'filtered (BPF)')"
}

test_each_event_has_its_own_counts() {
	local event

	record -N --aggregate -e cpu-clock:u,task-clock:u -- shares 20
	for event in cpu-clock:u task-clock:u; do
		our_stacks --event $event >stacks
		expect_between $((18 * MS)) $((24 * MS)) "$(weight '' stacks)"
	done
}

test_a_deep_stack_is_marked_as_cut() {
	profile --call-graph fp --aggregate -- deep 200 10
	expect_share 85 100 'too deep.;descend'
}

test_a_full_map_is_counted_and_reported() {
	# Whichever stack comes first, two of the three functions find no room.
	profile --aggregate=1 -- shares 20
	expect_eq 1 "$(closing stacks)"
	expect_between 25 100 "$(closing 'lost (map full)')"
	expect_match "warning: .* map of stacks was full" "$(<log)"
	expect_match "$(closing 'lost (map full)') .*lost" "$(pmutap report 2>&1)"
}

# There is room for 32 frames a stack.
test_a_full_store_of_frames_is_counted_too() {
	profile --call-graph fp --aggregate=4 --filter 'comm == deep' -- sh -c 'deep 100 5; deep 100 5; deep 100 5'
	expect_between 1 4 "$(closing stacks)"
	expect_between 15 100 "$(closing 'lost (map full)')"
}

# Without jitter the load's second run could meet none of the addresses of its first.
test_a_collision_is_counted_and_reported() {
	record -N -e cpu-clock:u --aggregate -- collide
	expect_balance
	expect_between 65 95 "$(closing 'lost (stack collision)')"
}

test_pids_are_those_of_the_recorders_namespace() {
	local load=(shares 10)

	[ ! -e /sys/kernel/btf/vmlinux ] || load=(unshare -pf "${load[@]}")
	unshare -pf --mount-proc pmutap record --backend module -qN --aggregate -e cpu-clock:u -- "${load[@]}"
	perf script -i perf.data -F comm,pid,ip,sym >samples
	expect_match '^ *shares +[2-4] .* sixty$' "$(cat samples)"
}

test_each_file_of_a_series_has_its_own_counts() {
	local file files=0

	pmutap record --backend module -qN -e cpu-clock:u --aggregate --switch-output -- \
		bash -c "deep 1 10; kill -USR2 \$PPID; until [ -e perf.data.2* ]; do sleep 0.1; done; sleep 1; shares 10"
	for file in perf.data.2*; do
		our_stacks -i "$file" >stacks
		expect_eq "$((1 - files)) $files" "$(grep -c ';descend ' stacks) $(grep -c ';sixty ' stacks)"
		files=$((files + 1))
	done
	expect_eq 2 $files
}

test_the_kernels_perf_will_do() {
	profile -g --aggregate --backend perf -- shares 20
	expect_match 'call chains follow frame pointers' "$(<log)"
	expect_share 50 63 ';main;sixty$'
}

test_what_cannot_be_summed_is_refused() {
	refused 2 --aggregate --call-graph dwarf
	expect_match "can keep no stack copy" "$(<log)"
	refused 2 --aggregate -e wall-clock
	refused 2 --aggregate --overwrite
	refused 2 --aggregate=0
}

tap_main "$@"
