#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: icount arch=arm64 kernel=latest
# What the newest perf asks for and 6.1's does not. stock_perf.sh has the rest.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/compat/served.sh"

QUICK=(--no-buildid --no-bpf-event -e cycles -c 500000)

# Each start of perf reads all the kernel's symbols, which takes an emulator seconds.
setup_once() {
	[ "$PMUTAP_KERNEL" = latest ] || skip "needs the newest perf"
	grep -E ' (_s?text|_etext|_end)$' /proc/kallsyms >kallsyms
	mount --bind kallsyms /proc/kallsyms
}

test_asking_for_deferred_chains_gives_whole_ones() {
	served perf record "${QUICK[@]}" --call-graph fp,defer -- quarters 40
	expect_match 'defer_callchain: 1' "$(perf evlist -v -i perf.data)"
	perf script -i perf.data --no-inline -F ip,sym | awk -v RS= '{ $1 = $1; print }' >samples
	expect_between 58 62 "$(grep -c 'spin_a [0-9a-f]* main' samples)"
}

test_samples_have_their_cgroups() {
	local cgroups=/sys/fs/cgroup

	# perf's controller reaches new cgroups only once some other has been enabled.
	echo +pids >$cgroups/cgroup.subtree_control
	served perf record "${QUICK[@]}" --all-cgroups -- \
		sh -c "mkdir $cgroups/new && echo 0 >$cgroups/new/cgroup.procs && exec quarters 40"
	rmdir $cgroups/new
	perf script -i perf.data -F cgroup,ip,sym >samples
	expect_between 58 62 "$(grep spin_a samples | grep -c ' /new\b')"
}

# perf keeps a copy of the short list, which later tests must not find.
trap 'umount /proc/kallsyms 2>/dev/null && rm -rf ~/.debug' EXIT
(tap_main "$@")
