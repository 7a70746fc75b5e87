// SPDX-License-Identifier: GPL-2.0-only
// guests: smp kernel=6.1,6.12
/* What takes two CPUs to see. */
#include "client.h"

CLIENT(cpu_migrations)
{
	int fd;

	pin_to_cpu(0);
	fd = open_enabled(software_attr(PERF_COUNT_SW_CPU_MIGRATIONS), -1);
	for (int i = 1; i <= 20; i++)
		pin_to_cpu(i % 2);
	IS(event_count(fd), 20);
}

CLIENT(cpu_migrations_are_sampled)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_SOFTWARE,
						    PERF_COUNT_SW_CPU_MIGRATIONS, 1);
	struct sampler sampler;

	attr.sample_type |= PERF_SAMPLE_CPU;
	pin_to_cpu(0);
	sampler_open(&sampler, &attr, 0, -1);
	event_enable(sampler.fd);
	for (int i = 1; i <= 10; i++)
		pin_to_cpu(i % 2);
	for_each_sample(&sampler, sample) {
		IS(sample.tid, gettid());
		IS(sample.cpu, sampler.samples % 2);
		IS(sample.period, 1);
	}
	IS(sampler.samples, 10);
}

CLIENT(an_event_for_one_cpu_waits_on_the_others)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_TASK_CLOCK);
	struct reading away, back;
	int fd;

	pin_to_cpu(0);
	fd = event_open(&attr, 0, 1);
	event_enable(fd);
	burn_user(5 * MSEC);
	away = event_read(fd);
	IS(away.value, 0);
	IS(away.running, 0);
	HOLDS(away.enabled >= 4 * MSEC);

	pin_to_cpu(1);
	burn_user(5 * MSEC);
	back = event_read(fd);
	HOLDS(back.value >= 4 * MSEC);
	HOLDS(back.running >= 4 * MSEC);
	HOLDS(back.enabled - back.running >= away.enabled);
}

CLIENT(a_ring_belongs_to_one_cpu)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY);
	struct sampler owner;

	sampler_open(&owner, &attr, -1, 0);
	IS(errno_of(ioctl(event_open(&attr, 0, 0), PERF_EVENT_IOC_SET_OUTPUT, owner.fd)), 0);
	IS(errno_of(ioctl(event_open(&attr, -1, 1), PERF_EVENT_IOC_SET_OUTPUT, owner.fd)), EINVAL);
	IS(attempt(attr, -1, 1, owner.fd, 0), EINVAL);
}

TEST_HARNESS_MAIN
