#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Samples keep their names, whatever becomes of the code. One kernel is enough for this.
# guests: icount arch=arm64 kernel=6.12 suite=debug
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

test_hundreds_of_short_lived_processes() {
	seq 200 | sed 's/.*/1/' >arguments
	record -e cycles:u -F 2000 -- xargs -a arguments -n 1 deep 1
	perf script -F comm,pid,ip,sym >samples
	expect_between 190 200 "$(awk '$1 == "deep" && $4 == "descend" { print $2 }' samples |
		sort -u | wc -l)"
	our_stacks --samples >ours
	expect_eq "$(closing kept)" "$(weight '^(deep|xargs);' ours)"
	expect_eq "$(grep -c ' descend$' samples)" "$(weight ';descend$' ours)"
}

test_kernel_and_module_symbols() {
	# Reading a counter is the one load here that spends its time in a module.
	record -e cycles:k -g -c 20000 -- pmutap stat -I 1 --duration 100ms -o /dev/null -p $$
	pmutap report --limit 0 >ours 2>export.log
	expect_match '\[kernel.*\] +vfs_read$' "$(<ours)"
	expect_match '\[pmutap\] +pmutap_[a-z_]+$' "$(<ours)"
	# Given /proc/kcore, perf would not need the modules' mappings; given our copy, it does.
	perf report --stdio -g none --sort dso,symbol \
		--kallsyms ~/.debug/\[kernel.kallsyms\]/*/kallsyms |
		awk '/vfs_read|pmutap_/ { print $0 " " }' >perfs
	expect_match '\[kernel.*\] +\[[k.]\] vfs_read ' "$(<perfs)"
	expect_match '\[pmutap\] +\[k\] pmutap_[a-z_]+ ' "$(<perfs)"
	expect_match '\[kernel.kallsyms\]' "$(perf buildid-list)"
}

test_binary_in_a_container_that_has_exited() {
	export PERF_BUILDID_DIR=$PWD/cache
	mkdir root
	# shellcheck disable=SC2016
	record -e cycles:u -F 10000 -a -- unshare --mount sh -ec '
		mount -t tmpfs none root
		mkdir root/usr root/app
		mount --rbind /usr root/usr
		ln -s usr/lib root/lib
		cp "$(command -v shares)" root/app/server
		exec chroot root /app/server 50'
	[ ! -e /app/server ] && [ ! -e root/app ]
	our_stacks | grep '^server;' >ours
	PERF_CONFIG=<(printf '[buildid]\ndir = %s\n' "$PWD/cache") perf_stacks | grep '^server;' >perfs
	expect_shares ours perfs
}

# The recorder is stopped while the program lives, and so learns of it too late.
test_brief_process_in_a_container_that_lives_on() {
	export PERF_BUILDID_DIR=$PWD/cache
	mkdir app
	# shellcheck disable=SC2016
	record -e cycles:u -F 10000 -a -- unshare --mount bash -ec '
		mount -t tmpfs none app
		cp "$(command -v shares)" app/brief
		kill -STOP $PPID
		app/brief 3
		kill -CONT $PPID
		until [ -e cache/.pmutap/*/elf ]; do sleep 0.1; done'
	[ ! -e app/brief ]
	expect_match '^brief;sixty ' "$(our_stacks)"
}

test_a_whole_machines_binaries_are_copied_on_request() {
	export PERF_BUILDID_DIR=$PWD/cache
	cp "$(command -v shares)" app
	record -e cycles:u -F 10000 -a -- ./app 5
	expect_eq '' "$(find cache -name elf)"

	record -e cycles:u -F 10000 -a --buildid-all -- ./app 5
	rm app
	expect_match '^app;sixty ' "$(our_stacks)"
}

test_binary_replaced_after_the_recording() {
	export PERF_BUILDID_DIR=$PWD/cache
	cp "$(command -v shares)" app
	record -e cycles:u -F 20000 -- ./app 30
	cat "$(command -v leaves)" >app
	our_stacks >ours
	expect_shares ours

	cp "$(command -v shares)" app
	rm -r cache
	record -e cycles:u -N -- ./app 10
	[ ! -e cache ]
	cat "$(command -v leaves)" >app
	our_stacks >ours
	expect_eq "$(closing kept)" "$(weight '^app;' <(our_stacks --samples))"
	expect_eq 0 "$(weight ';(sixty|frame|caller|outer|main)' ours)"
}

test_running_binary_that_was_deleted() {
	export PERF_BUILDID_DIR=$PWD/cache
	cp "$(command -v crowd)" .
	PATH=$PWD:$PATH start_crowd 0 10
	rm crowd
	start_recorder -e cycles:u -p "$crowd"
	work
	stop_recorder
	our_stacks >ours
	expect_between 90 100 "$(share '^late;latecomer$' ours)"
}

test_each_of_several_events() {
	record -e cycles:u,cpu-clock:u -c 100000 -- shares 50
	expect_eq 'cycles:u cpu-clock:u' "$(perf evlist | xargs)"
	our_stacks --event cycles >counter
	our_stacks --event cpu-clock >clock
	expect_shares counter clock
	expect_eq "$(closing kept)" "$(perf script -F event | wc -l)"
}

tap_main "$@"
