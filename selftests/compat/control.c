// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12
// guests: pmu-intel+nowatchdog+icount kernel=6.12
/* The ioctls of a sampling event, and the wake-ups and signals that it gives. */
#include <signal.h>
#include <sys/epoll.h>

#include "client.h"

/* Of a sample with the fields of SAMPLE_BASIC. */
#define SAMPLE_SIZE	40

static struct sampler open_sampler(struct perf_event_attr attr, size_t pages)
{
	struct sampler sampler;

	sampler_open_with(&sampler, &attr, 0, -1, NULL, pages);
	return sampler;
}

static int set_period(int fd, __u64 period)
{
	return errno_of(ioctl(fd, PERF_EVENT_IOC_PERIOD, &period));
}

CLIENT(period)
{
	struct sampler sampler = open_sampler(best_attr(PERIOD), RING_PAGES);

	event_enable(sampler.fd);
	spin(4 * PERIOD + PERIOD / 2);
	IS(sampler_drain(&sampler), 4);

	/* The new period starts at once, and whole. */
	IS(set_period(sampler.fd, 3 * PERIOD), 0);
	spin(3 * PERIOD - PERIOD / 4);
	IS(sampler_drain(&sampler), 0);
	spin(10 * PERIOD);
	IS(sampler_drain(&sampler), 4);

	event_disable(sampler.fd);
	IS(set_period(sampler.fd, PERIOD), 0);
	take_samples(sampler.fd, 6);
	IS(sampler_drain(&sampler), 6);
	HOLDS(sampler_balances(&sampler));
}

CLIENT(bad_periods)
{
	struct perf_event_attr attr = best_attr(PERIOD);
	int fd = event_open(&attr, 0, -1);

	IS(set_period(fd, 0), EINVAL);
	IS(set_period(fd, 1ULL << 63), EINVAL);
	IS(errno_of(ioctl(fd, PERF_EVENT_IOC_PERIOD, NULL)), EFAULT);
	IS(set_period(open_enabled(best_attr(0), -1), PERIOD), EINVAL);
}

CLIENT(frequency)
{
	struct perf_event_attr attr = best_attr(1000);
	struct sampler sampler;

	attr.freq = 1;
	sampler = open_sampler(attr, RING_PAGES);
	event_enable(sampler.fd);
	spin(100 * MSEC);
	sampler_drain(&sampler);
	spin(100 * MSEC);
	ABOUT(sampler_drain(&sampler), 100, 10);
	HOLDS(sampler_balances(&sampler));
}

CLIENT(pause_output)
{
	struct sampler sampler = open_sampler(best_attr(PERIOD), RING_PAGES);
	int unmapped = event_open(&sampler.attr, 0, -1);
	const struct lost_record *lost;

	IS(errno_of(ioctl(unmapped, PERF_EVENT_IOC_PAUSE_OUTPUT, 1)), EINVAL);
	must(ioctl(sampler.fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
	event_enable(sampler.fd);
	spin(5 * PERIOD + PERIOD / 2);
	IS(ring_pending(&sampler.ring), 0);
	IS(event_read(sampler.fd).lost, 5);

	must(ioctl(sampler.fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0));
	spin(2 * PERIOD);
	lost = expect_record(&sampler, PERF_RECORD_LOST, NULL);
	SAME(lost->header.size);
	IS(lost->id, event_id(sampler.fd));
	IS(lost->lost, 5);
	IS(sampler_drain(&sampler), 2);
	HOLDS(sampler_balances(&sampler));
}

CLIENT(calls_that_do_not_apply)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_SOFTWARE,
						    PERF_COUNT_SW_CONTEXT_SWITCHES, 1);
	struct perf_event_query_bpf query = {};
	int fd = event_open(&attr, 0, -1);

	IS(errno_of(ioctl(fd, _IO('$', 99), 0)), ENOTTY);
	IS(errno_of(ioctl(fd, PERF_EVENT_IOC_ID, NULL)), EFAULT);
	IS(errno_of(ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "pid == 1")), EINVAL);
	IS(errno_of(ioctl(fd, PERF_EVENT_IOC_QUERY_BPF, &query)), EINVAL);
	IS(errno_of(ioctl(fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr)), EOPNOTSUPP);
	IS(errno_of(ioctl(fd, PERF_EVENT_IOC_SET_BPF, 999)), EBADF);
	IS(errno_of(ioctl(fd, PERF_EVENT_IOC_SET_BPF, fd)), EINVAL);
	DIFFERS(errno_of(ioctl(fd, PERF_EVENT_IOC_SET_BPF, -1L)), EBADF, 0);
	IS(errno_of(write(fd, &attr, 8)), EINVAL);
	IS(errno_of(lseek(fd, 0, SEEK_SET)), ESPIPE);
}

CLIENT(wakeup_events)
{
	struct perf_event_attr attr = best_attr(PERIOD);
	struct sampler sampler;

	attr.wakeup_events = 5;
	sampler = open_sampler(attr, RING_PAGES);
	take_samples(sampler.fd, 4);
	IS(poll_events(sampler.fd), 0);
	count_spin(sampler.fd, PERIOD);
	IS(poll_events(sampler.fd), POLLIN);
	/* Readiness is an edge: asking clears it, though nothing has been read. */
	IS(poll_events(sampler.fd), 0);
	count_spin(sampler.fd, 4 * PERIOD);
	IS(poll_events(sampler.fd), 0);
	count_spin(sampler.fd, PERIOD);
	IS(poll_events(sampler.fd), POLLIN);
}

/* Take samples one by one, and return how many it took to wake the reader. */
static int samples_to_wake(struct sampler *sampler)
{
	count_spin(sampler->fd, PERIOD / 4);
	while (!poll_events(sampler->fd) && ring_pending(&sampler->ring) < 4000)
		count_spin(sampler->fd, PERIOD / 2);
	return ring_pending(&sampler->ring) / SAMPLE_SIZE;
}

CLIENT(watermarks)
{
	struct perf_event_attr attr = best_attr(PERIOD);
	struct sampler sampler = open_sampler(attr, 1);

	/* Half of the ring, unless the event says otherwise. */
	IS(samples_to_wake(&sampler), page_size() / 2 / SAMPLE_SIZE + 1);
	sampler_close(&sampler);

	attr.watermark = 1;
	attr.wakeup_watermark = 10 * SAMPLE_SIZE;
	sampler = open_sampler(attr, 1);
	IS(samples_to_wake(&sampler), 11);
	IS(samples_to_wake(&sampler), 21);
}

CLIENT(without_a_ring_poll_hangs_up)
{
	struct sampler sampler = open_sampler(best_attr(PERIOD), 1);

	IS(poll_events(sampler.fd), 0);
	ring_unmap(&sampler.ring);
	IS(poll_events(sampler.fd), POLLHUP);
}

CLIENT(epoll_wakes_a_sleeping_reader)
{
	struct epoll_event ready = { .events = EPOLLIN };
	struct perf_event_attr attr = best_attr(PERIOD);
	int epoll = must(epoll_create1(0));
	struct sampler sampler;
	struct child child;

	attr.disabled = 0;
	attr.wakeup_events = 3;
	child_fork(&child, body_spin_forever, NULL);
	sampler_open(&sampler, &attr, child.pid, -1);
	must(epoll_ctl(epoll, EPOLL_CTL_ADD, sampler.fd, &ready));
	child_release(&child);
	IS(epoll_wait(epoll, &ready, 1, 1000), 1);
	IS(ready.events, EPOLLIN);
	BETWEEN(sampler_drain(&sampler), 3, 20);
	child_kill(&child);
}

struct signals {
	int in, hup;
};

/* The signal is blocked and queues, so that none is missed. */
static sigset_t ask_for_signals(int fd)
{
	struct f_owner_ex owner = { F_OWNER_TID, gettid() };
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	must(sigprocmask(SIG_BLOCK, &set, NULL));
	must(fcntl(fd, F_SETOWN_EX, &owner));
	must(fcntl(fd, F_SETSIG, SIGRTMIN));
	must(fcntl(fd, F_SETFL, O_ASYNC));
	return set;
}

static struct signals collect_signals(const sigset_t *set, int fd)
{
	const struct timespec patience = { .tv_nsec = 20 * MSEC };
	struct signals signals = {};
	siginfo_t info;

	while (sigtimedwait(set, &info, &patience) > 0) {
		IS(info.si_fd, fd);
		signals.in += info.si_code == POLL_IN;
		signals.hup += info.si_code == POLL_HUP;
	}
	return signals;
}

CLIENT(each_overflow_signals)
{
	struct perf_event_attr attr = best_attr(PERIOD);
	int fd = event_open(&attr, 0, -1);
	sigset_t set = ask_for_signals(fd);
	struct signals signals;

	take_samples(fd, 7);
	signals = collect_signals(&set, fd);
	IS(signals.in, 7);
	IS(signals.hup, 0);

	must(fcntl(fd, F_SETFL, 0));
	take_samples(fd, 2);
	IS(collect_signals(&set, fd).in, 0);
}

CLIENT(refresh_stops_after_its_count)
{
	struct sampler sampler = open_sampler(best_attr(PERIOD), RING_PAGES);
	sigset_t set = ask_for_signals(sampler.fd);
	struct signals signals;

	must(ioctl(sampler.fd, PERF_EVENT_IOC_REFRESH, 1));
	must(ioctl(sampler.fd, PERF_EVENT_IOC_REFRESH, 2));
	spin(10 * PERIOD);
	signals = collect_signals(&set, sampler.fd);
	IS(signals.in, 2);
	IS(signals.hup, 1);
	IS(sampler_drain(&sampler), 3);
	ABOUT(event_count(sampler.fd), 3 * PERIOD, 2);

	must(ioctl(sampler.fd, PERF_EVENT_IOC_REFRESH, 1));
	spin(10 * PERIOD);
	signals = collect_signals(&set, sampler.fd);
	IS(signals.in, 0);
	IS(signals.hup, 1);
	IS(sampler_drain(&sampler), 1);
	HOLDS(sampler_balances(&sampler));
}

CLIENT(refresh_needs_one_sampling_task)
{
	struct perf_event_attr attr = best_attr(PERIOD);

	attr.inherit = 1;
	IS(errno_of(ioctl(event_open(&attr, 0, -1), PERF_EVENT_IOC_REFRESH, 1)), EINVAL);
	IS(errno_of(ioctl(open_enabled(best_attr(0), -1), PERF_EVENT_IOC_REFRESH, 1)), EINVAL);
}

TEST_HARNESS_MAIN
