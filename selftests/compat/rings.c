// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12
/* Mapping and sharing rings, the overwriting kinds, and the first page. */
#include "client.h"
#include "lib/user_read.h"

#define READ_WRITE	(PROT_READ | PROT_WRITE)
#define SAMPLE_SIZE	40

static int map_errno(int fd, size_t pages, int flags, size_t first_page)
{
	return errno_of(mmap(NULL, pages * page_size(), READ_WRITE, flags, fd,
			     first_page * page_size()));
}

CLIENT(mapping)
{
	struct perf_event_attr attr = best_attr(PERIOD);
	int fd = event_open(&attr, 0, -1);

	IS(map_errno(fd, 1 + 3, MAP_SHARED, 0), EINVAL);
	IS(map_errno(fd, 1 + 4, MAP_PRIVATE, 0), EINVAL);
	IS(map_errno(fd, 1 + 4, MAP_SHARED, 1), EINVAL);
	IS(map_errno(fd, 1 + 4, MAP_SHARED, 0), 0);
	IS(map_errno(fd, 1 + 4, MAP_SHARED, 0), 0);
	IS(map_errno(fd, 1 + 8, MAP_SHARED, 0), EINVAL);
	IS(map_errno(event_open(&attr, 0, -1), 1, MAP_SHARED, 0), 0);

	attr.inherit = 1;
	IS(map_errno(event_open(&attr, 0, -1), 1 + 4, MAP_SHARED, 0), EINVAL);
	IS(map_errno(event_open(&attr, 0, 0), 1 + 4, MAP_SHARED, 0), 0);
}

CLIENT(there_is_no_aux_area)
{
	struct perf_event_attr attr = best_attr(PERIOD);
	struct sampler sampler;

	sampler_open_with(&sampler, &attr, 0, -1, NULL, 4);
	sampler.ring.page->aux_offset = 5 * page_size();
	sampler.ring.page->aux_size = 4 * page_size();
	HOLDS(map_errno(sampler.fd, 4, MAP_SHARED, 5));
}

static int redirect(struct perf_event_attr attr, pid_t pid, int cpu, long target)
{
	return errno_of(ioctl(event_open(&attr, pid, cpu), PERF_EVENT_IOC_SET_OUTPUT, target));
}

CLIENT(which_events_can_share_a_ring)
{
	struct perf_event_attr attr = best_attr(PERIOD), other = attr;
	struct sampler owner, second;

	sampler_open(&owner, &attr, 0, -1);
	sampler_open(&second, &attr, 0, -1);
	IS(redirect(attr, 0, -1, owner.fd), 0);
	IS(redirect(attr, 0, -1, -1L), 0);
	IS(redirect(attr, 0, -1, 999), EBADF);
	IS(redirect(attr, 0, -1, must(open("/dev/null", O_RDONLY))), EBADF);
	IS(redirect(attr, 0, -1, event_open(&attr, 0, -1)), EINVAL);
	IS(redirect(attr, 0, 0, owner.fd), EINVAL);
	IS(redirect(attr, getppid(), -1, owner.fd), EINVAL);
	IS(errno_of(ioctl(owner.fd, PERF_EVENT_IOC_SET_OUTPUT, owner.fd)), EINVAL);
	IS(errno_of(ioctl(second.fd, PERF_EVENT_IOC_SET_OUTPUT, owner.fd)), EINVAL);

	other.write_backward = 1;
	IS(redirect(other, 0, -1, owner.fd), EINVAL);
	other = attr;
	other.use_clockid = 1;
	other.clockid = CLOCK_MONOTONIC;
	IS(redirect(other, 0, -1, owner.fd), EINVAL);
}

CLIENT(output_is_redirected_and_taken_back)
{
	struct perf_event_attr attr = best_attr(PERIOD);
	int guest = event_open(&attr, 0, -1);
	struct sampler owner;

	sampler_open(&owner, &attr, 0, -1);
	must(ioctl(guest, PERF_EVENT_IOC_SET_OUTPUT, owner.fd));
	take_samples(guest, 3);
	IS(sampler_drain(&owner), 3);
	IS(poll_events(guest), 0);

	must(ioctl(guest, PERF_EVENT_IOC_SET_OUTPUT, -1L));
	take_samples(guest, 3);
	IS(sampler_drain(&owner), 0);
	IS(poll_events(guest), POLLHUP);
	IS(event_read(guest).lost, 0);
}

/* Take 150 samples into a ring of one page, which has room for about 100. */
static struct sampler overfill(bool backward, int protection)
{
	struct sampler sampler = { .attr = best_attr(PERIOD) };

	sampler.attr.write_backward = backward;
	sampler.fd = event_open(&sampler.attr, 0, -1);
	IS(ring_try_map(&sampler.ring, sampler.fd, 1, protection), 0);
	event_enable(sampler.fd);
	while (event_count(sampler.fd) < 150 * PERIOD + PERIOD / 4)
		spin(PERIOD / 2);
	event_disable(sampler.fd);
	return sampler;
}

static __u64 time_at(struct sampler *sampler, __u64 position)
{
	struct sample sample;

	sample_parse(&sampler->attr, ring_peek(&sampler->ring, position), &sample);
	return sample.time;
}

CLIENT(a_full_ring_loses_the_newest)
{
	struct sampler sampler = overfill(false, READ_WRITE);

	SAME(ring_head(&sampler.ring));
	IS(sampler_drain(&sampler) + event_read(sampler.fd).lost, 150);
	count_spin(sampler.fd, PERIOD);
	IS(sampler_drain(&sampler), 1);
	IS(sampler.lost, event_read(sampler.fd).lost);
	SAME(sampler.lost);
	HOLDS(sampler_balances(&sampler));
}

CLIENT(a_read_only_ring_is_overwritten)
{
	struct sampler sampler = overfill(false, PROT_READ);
	__u64 head = ring_head(&sampler.ring);

	IS(head, 150 * SAMPLE_SIZE);
	IS(event_read(sampler.fd).lost, 0);
	ABOUT(time_at(&sampler, head - SAMPLE_SIZE) - time_at(&sampler, head - 101 * SAMPLE_SIZE),
	      100 * PERIOD, 5);
}

CLIENT(a_backward_ring_starts_with_the_newest)
{
	struct sampler sampler = overfill(true, PROT_READ);
	__u64 head = ring_head(&sampler.ring);

	IS(head, -150 * SAMPLE_SIZE);
	IS(event_read(sampler.fd).lost, 0);
	ABOUT(time_at(&sampler, head) - time_at(&sampler, head + 100 * SAMPLE_SIZE),
	      100 * PERIOD, 5);
}

CLIENT(a_writable_backward_ring_fills_up)
{
	struct sampler sampler = overfill(true, READ_WRITE);

	SAME(ring_head(&sampler.ring));
	SAME(event_read(sampler.fd).lost);
	HOLDS(event_read(sampler.fd).lost > 0);
}

CLIENT(the_first_page_describes_the_ring)
{
	struct perf_event_attr attr = best_attr(PERIOD);
	const struct perf_event_mmap_page *page;
	struct sampler sampler;

	sampler_open(&sampler, &attr, 0, -1);
	page = sampler.ring.page;
	SAME(page->version);
	SAME(page->compat_version);
	SAME(page->size);
	IS(page->lock % 2, 0);
	IS(page->index, 0);
	IS(page->cap_bit0, 0);
	IS(page->cap_bit0_is_deprecated, 1);
	IS(page->data_offset, page_size());
	IS(page->data_size, RING_PAGES * page_size());
	IS(page->data_head, 0);
	IS(page->aux_size, 0);
}

CLIENT(the_first_page_holds_the_count_and_times)
{
	struct perf_event_attr attr = best_attr(0);
	const struct perf_event_mmap_page *page;
	struct sampler sampler;
	__u32 lock;

	sampler_open_with(&sampler, &attr, 0, -1, NULL, 0);
	page = sampler.ring.page;
	lock = page->lock;
	event_enable(sampler.fd);
	spin(10 * PERIOD);
	/* They are brought up to date whenever the event is put on a CPU. */
	sleep_ns(MSEC);
	HOLDS(page->lock != lock && page->lock % 2 == 0);
	ABOUT(page->offset, 10 * PERIOD, 1);
	ABOUT(page->time_enabled, 10 * PERIOD, 1);
	ABOUT(page->time_running, 10 * PERIOD, 1);
}

static __u64 read_time_counter(void)
{
#ifdef __aarch64__
	__u64 ticks;

	asm volatile("isb; mrs %0, cntvct_el0" : "=r" (ticks));
	return ticks;
#else
	return __builtin_ia32_rdtsc();
#endif
}

static __u64 ticks_to_ns(const struct perf_event_mmap_page *page, __u64 ticks)
{
	if (page->cap_user_time_short)
		ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
	return (__uint128_t)ticks * page->time_mult >> page->time_shift;
}

CLIENT(the_first_page_converts_time)
{
	struct perf_event_attr attr = best_attr(PERIOD);
	const struct perf_event_mmap_page *page;
	struct sampler sampler;
	struct sample sample;
	__u64 now;

	sampler_open(&sampler, &attr, 0, -1);
	page = sampler.ring.page;
	set_fifo_priority(1);
	event_enable(sampler.fd);
	spin(PERIOD + PERIOD / 2);
	SAME(page->cap_user_time);
	SAME(page->cap_user_time_zero);
	if (!page->cap_user_time_zero)
		return;

	now = ticks_to_ns(page, read_time_counter());
	expect_record(&sampler, PERF_RECORD_SAMPLE, &sample);
	ABOUT(page->time_zero + now - sample.time, PERIOD / 2, 10);
	ABOUT(page->time_enabled + page->time_offset + now, PERIOD + PERIOD / 2, 5);
}

#ifdef __aarch64__
static void read_own_counter(__u64 config)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_HARDWARE, config);
	struct sampler sampler;
	__u64 before, after;

	attr.exclude_kernel = 1;
	attr.config1 = USER_ACCESS_CONFIG1;
	sampler_open_with(&sampler, &attr, 0, -1, NULL, 0);
	HOLDS(!user_read(sampler.ring.page, &before));
	event_enable(sampler.fd);
	HOLDS(user_read(sampler.ring.page, &before));
	spin(PERIOD);
	sleep_ns(MSEC);
	spin(PERIOD);
	HOLDS(user_read(sampler.ring.page, &after));
	BETWEEN(after - before, 2 * PERIOD, 2 * PERIOD + 1000);
	BETWEEN(event_count(sampler.fd) - after, 0, 1000);
	sampler_close(&sampler);

	/* It is for a task to ask, and for its own counters. */
	IS(attempt(attr, -1, 0, -1, 0), EINVAL);
	attr.config1 = 0;
	sampler_open_with(&sampler, &attr, 0, -1, NULL, 0);
	event_enable(sampler.fd);
	HOLDS(!user_read(sampler.ring.page, &before));
	sampler_close(&sampler);
}

CLIENT(counters_are_read_without_a_system_call)
{
	must(write_text(USER_ACCESS_SETTING, "1"));
	read_own_counter(PERF_COUNT_HW_CPU_CYCLES);
	read_own_counter(PERF_COUNT_HW_INSTRUCTIONS);
	must(write_text(USER_ACCESS_SETTING, "0"));
}
#endif

TEST_HARNESS_MAIN
