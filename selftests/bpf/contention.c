// SPDX-License-Identifier: GPL-2.0-only
// guests: smp kernel=6.1,6.12,debug
// ldflags: -lbpf
/*
 * A sample's program changes maps while every CPU does little else than change
 * the same maps.  A program that met a lock held beneath it would hang the guest.
 */
#include <sys/syscall.h>

#include "contention.skel.h"
#include "contexts.h"

#define CPUS	2
#define SAMPLES	200
#define SKIPS	20

static void call_the_kernel(void *unused)
{
	for (;;)
		syscall(SYS_getppid);
}

static void update_maps(void *arg)
{
	struct contention_bpf *skel = arg;

	for (__u32 key[2] = { 32 };; key[1] = (key[1] + 1) % 64) {
		__u64 value = key[1];

		bpf_map_update_elem(bpf_map__fd(skel->maps.lru), &key[1], &value, BPF_ANY);
		bpf_map_update_elem(bpf_map__fd(skel->maps.growing), &key[1], &value, BPF_ANY);
		bpf_map_update_elem(bpf_map__fd(skel->maps.trie), key, &value, BPF_ANY);
		bpf_map_delete_elem(bpf_map__fd(skel->maps.hash), &key[1]);
	}
}

static __u64 total(const int *events, enum pmutap_outcome which)
{
	__u64 sum = 0;

	for (int cpu = 0; cpu < CPUS; cpu++)
		sum += event_outcome(events[cpu], which);
	return sum;
}

FIXTURE(maps) {
	struct contention_bpf *skel;
	struct child load[CPUS];
};

FIXTURE_VARIANT(maps) {
	enum context context;
};

FIXTURE_VARIANT_ADD(maps, timer) { IN_TIMER };
FIXTURE_VARIANT_ADD(maps, hardware) { IN_HARDWARE };
FIXTURE_VARIANT_ADD(maps, context_switch) { IN_SWITCH };

FIXTURE_SETUP(maps)
{
	REQUIRE(kernel_is_at_least(6, 1), "the BPF of Linux 6.1");
	self->skel = contention_bpf__open_and_load();
	ASSERT_NE(NULL, self->skel);
}

FIXTURE_TEARDOWN(maps)
{
	contention_bpf__destroy(self->skel);
}

/* Sample a load on each CPU until the program has both run and been kept from running. */
static void contend(struct __test_metadata *_metadata, FIXTURE_DATA(maps) * self,
		    enum context context, void (*load)(void *), __u64 skips)
{
	struct contention_bpf *skel = self->skel;
	/* Nothing may allocate in a switch, nor under KASAN in an NMI. */
	bool no_trie = context == IN_SWITCH || (is_nmi(context) && is_debug_kernel());
	int events[CPUS];

	for (int cpu = 0; cpu < CPUS; cpu++) {
		pin_to_cpu(cpu);
		child_fork(&self->load[cpu], load, skel);
		child_release(&self->load[cpu]);
	}
	unpin();
	for (int cpu = 0; cpu < CPUS; cpu++) {
		events[cpu] = open_in(context, -1, cpu, longer_if_debug(MSEC, 10));
		ASSERT_EQ(0, set_program(events[cpu], no_trie ? skel->progs.on_switch :
							       skel->progs.on_sample));
		event_enable(events[cpu]);
	}

	while (total(events, PMUTAP_FILTERED_BPF) < SAMPLES || total(events, PMUTAP_SKIPPED_BPF) < skips)
		sleep_ns(context == IN_SWITCH ? MSEC : 20 * MSEC);

	for (int cpu = 0; cpu < CPUS; cpu++) {
		event_disable(events[cpu]);
		child_kill(&self->load[cpu]);
		EXPECT_TRUE(stats_balance(events[cpu], 0));
	}
	EXPECT_EQ(skel->bss->samples, total(events, PMUTAP_FILTERED_BPF));
	EXPECT_NE(0, skel->bss->updates);
}

/* The skips show that bpf_prog_active is honoured, since an interrupt has no other cause. */
TEST_F(maps, against_system_calls)
{
	contend(_metadata, self, variant->context, update_maps,
		variant->context == IN_SWITCH ? 0 : SKIPS);
}

/* Here they show that an NMI stands back while interrupts are off. */
TEST_F(maps, against_another_program)
{
	struct bpf_link *link = bpf_program__attach(self->skel->progs.on_system_call);

	ASSERT_NE(NULL, link);
	contend(_metadata, self, variant->context, call_the_kernel,
		is_nmi(variant->context) ? SKIPS : 0);
	bpf_link__destroy(link);
	EXPECT_NE(0, self->skel->bss->calls);
}

TEST_HARNESS_MAIN
