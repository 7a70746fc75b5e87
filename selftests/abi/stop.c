// SPDX-License-Identifier: GPL-2.0-only
// guests: smp kernel=6.1,6.12,debug
// guests: pmu-amd+nowatchdog kernel=6.12
/* Once disable or close has returned, another CPU writes no more records. */
#include <sys/prctl.h>

#include "lib/harness.h"

#define PERIOD	(200 * USEC)
#define ROUNDS	5

FIXTURE(stop) {
	struct perf_event_attr attr;
	struct child target;
	pid_t pid;
	/* How far the target has got. */
	__u64 *turns;
};

FIXTURE_VARIANT(stop) {
	bool timer;
	bool per_cpu;
	bool wall;
};

FIXTURE_VARIANT_ADD(stop, task) {};
FIXTURE_VARIANT_ADD(stop, cpu) { .per_cpu = true };
FIXTURE_VARIANT_ADD(stop, timer) { .timer = true, .per_cpu = true };
FIXTURE_VARIANT_ADD(stop, wall) { .timer = true, .wall = true };

/* Gives samples, side-band records and context switches. */
static void keep_busy(void *turns)
{
	pin_to_cpu(1);
	for (int turn = 0; ; turn++) {
		burn_user(PERIOD / 2);
		must(prctl(PR_SET_NAME, "busy"));
		if (turn % 4 == 0)
			sleep_ns(PERIOD);
		__atomic_fetch_add((__u64 *)turns, 1, __ATOMIC_RELAXED);
	}
}

static void wait_for_turns(const __u64 *turns)
{
	__u64 goal = __atomic_load_n(turns, __ATOMIC_RELAXED) + 5;

	while (__atomic_load_n(turns, __ATOMIC_RELAXED) < goal)
		sleep_ns(PERIOD);
}

FIXTURE_SETUP(stop)
{
	REQUIRE_CPUS(2);
	if (variant->wall)
		REQUIRE_MODULE();
	pin_to_cpu(0);
	self->attr = variant->timer ? cpu_clock_attr(PERIOD) : best_attr(PERIOD);
	self->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	self->attr.comm = 1;
	self->turns = shared_memory(sizeof(*self->turns));
	child_fork(&self->target, keep_busy, self->turns);
	child_release(&self->target);
	self->pid = variant->per_cpu ? -1 : self->target.pid;
	wait_for_turns(self->turns);
}

FIXTURE_TEARDOWN(stop)
{
	child_kill(&self->target);
}

static int open_event(FIXTURE_DATA(stop) * const self,
		      const FIXTURE_VARIANT(stop) * const variant)
{
	struct pmutap_options wall = { .clock = PMUTAP_CLOCK_WALL };

	return event_open_with(&self->attr, self->pid, 1, variant->wall ? &wall : NULL);
}

TEST_F(stop, no_record_after_disable)
{
	struct sampler sampler;

	sampler_attach(&sampler, &self->attr, open_event(self, variant), RING_PAGES);
	for (int round = 0; round < ROUNDS; round++) {
		__u64 head;

		event_enable(sampler.fd);
		while (!sampler_drain(&sampler))
			sleep_ns(PERIOD);
		event_disable(sampler.fd);
		head = ring_head(&sampler.ring);
		wait_for_turns(self->turns);
		ASSERT_EQ(head, ring_head(&sampler.ring));
		ASSERT_TRUE(sampler_balances(&sampler));
	}
}

/* A mapping would keep the event open, so it writes to another's ring. */
TEST_F(stop, no_record_after_close)
{
	struct perf_event_attr quiet = dummy_attr();
	struct sampler owner;

	sampler_attach(&owner, &self->attr, event_open(&quiet, self->pid, 1), RING_PAGES);
	for (int round = 0; round < ROUNDS; round++) {
		int fd = open_event(self, variant);
		__u64 head;

		must(ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner.fd));
		event_enable(fd);
		while (!sampler_drain(&owner))
			sleep_ns(PERIOD);
		must(close(fd));
		head = ring_head(&owner.ring);
		wait_for_turns(self->turns);
		ASSERT_EQ(head, ring_head(&owner.ring));
		sampler_drain(&owner);
	}
}

TEST_HARNESS_MAIN
