// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12
// guests: pmu-intel+nowatchdog+icount kernel=6.12
/* Events that follow tasks: inheritance, exec, exit, cgroups and the software counters. */
#include <pthread.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "client.h"

/* Long beside a fork, an exec or an exit. */
#define WORK	(100 * PERIOD)

static void *spin_in_thread(void *unused)
{
	spin(WORK);
	return NULL;
}

/* One unit of work in this thread, one in another, and two in a child process. */
static __u64 count_family(struct perf_event_attr attr)
{
	int fd = open_enabled(attr, -1);
	pthread_t thread;
	__u64 count;

	spin(WORK);
	if (pthread_create(&thread, NULL, spin_in_thread, NULL) || pthread_join(thread, NULL))
		die("cannot run a thread");
	run_in_child(body_spin, (void *)(2 * WORK));
	count = event_count(fd);
	close(fd);
	return count;
}

CLIENT(who_inherits)
{
	struct perf_event_attr attr = best_attr(0);

	ABOUT(count_family(attr), WORK, 3);
	attr.inherit = 1;
	ABOUT(count_family(attr), 4 * WORK, 3);
	attr.inherit_thread = 1;
	ABOUT(count_family(attr), 2 * WORK, 3);
}

CLIENT(ioctls_reach_the_copies)
{
	struct perf_event_attr attr = best_attr(0);
	struct child counted, uncounted;
	int fd;

	attr.inherit = 1;
	fd = event_open(&attr, 0, -1);
	child_fork(&counted, body_spin, (void *)WORK);
	child_fork(&uncounted, body_spin, (void *)WORK);
	event_enable(fd);
	child_run(&counted);
	event_disable(fd);
	child_run(&uncounted);
	ABOUT(event_count(fd), WORK, 3);
	ABOUT(event_read(fd).running, WORK, 3);
}

CLIENT(inherit_stat_reports_each_child)
{
	struct perf_event_attr attr = best_attr(0);
	const struct {
		struct perf_event_header header;
		__u32 pid, tid;
		struct reading reading;
	} *record;
	struct sampler sampler;
	struct child child;

	attr.inherit = 1;
	attr.inherit_stat = 1;
	attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_ID;
	sampler_open(&sampler, &attr, 0, 0);
	event_enable(sampler.fd);
	child_fork(&child, body_spin, (void *)WORK);
	child_run(&child);
	ABOUT(event_count(sampler.fd), WORK, 3);

	/* These kernels forget the task before they come to write its record. */
	if (default_backend() == ON_PERF)
		return;
	record = expect_record(&sampler, PERF_RECORD_READ, NULL);
	IS(record->header.size, sizeof(*record) + 2 * sizeof(__u64));
	IS(record->header.misc, 0);
	IS(record->pid, child.pid);
	IS(record->tid, child.pid);
	IS(record->reading.id, event_id(sampler.fd));
	ABOUT(record->reading.value, WORK, 3);
	ABOUT(record->reading.running, WORK, 3);
}

static void spin_then_exec(void *unused)
{
	spin(WORK);
	body_exec_true(NULL);
}

static __u64 count_around_exec(struct perf_event_attr attr)
{
	struct child child;
	int fd;

	attr.exclude_kernel = 1;
	child_fork(&child, spin_then_exec, NULL);
	/* Or the faults of its start would be counted in some runs and not in others. */
	wait_until_asleep(child.pid);
	fd = event_open(&attr, child.pid, -1);
	child_run(&child);
	return event_count(fd);
}

/* Page faults tell the two sides of an exec apart exactly, whatever the files are on. */
CLIENT(exec_enables_and_removes)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_PAGE_FAULTS);
	__u64 before, after, whole;

	/* Bring the program into the page cache. */
	IS(count_around_exec(attr), 0);
	attr.enable_on_exec = 1;
	after = count_around_exec(attr);
	attr.enable_on_exec = 0;
	attr.disabled = 0;
	whole = count_around_exec(attr);
	attr.remove_on_exec = 1;
	before = count_around_exec(attr);

	BETWEEN(before, 1, whole - 20);
	BETWEEN(after, 20, whole - 1);
	ABOUT(before + after, whole, 15);
}

CLIENT(poll_hangs_up_with_the_last_task)
{
	struct perf_event_attr attr = best_attr(PERIOD);
	struct sampler sampler;
	struct child child;

	attr.disabled = 0;
	attr.task = 1;
	child_fork(&child, body_spin, (void *)(5 * PERIOD));
	sampler_open(&sampler, &attr, child.pid, -1);
	IS(poll_events(sampler.fd), 0);
	child_run(&child);
	IS(poll_events(sampler.fd), POLLHUP);
	IS(poll_events(sampler.fd), POLLHUP);

	/* All that the event has gathered can still be had. */
	expect_record(&sampler, PERF_RECORD_EXIT, NULL);
	IS(sampler.samples, 5);
	ABOUT(event_count(sampler.fd), 5 * PERIOD, 10);
	IS(errno_of(ioctl(sampler.fd, PERF_EVENT_IOC_ENABLE, 0)), 0);
}

static void leave_an_orphan(void *gate)
{
	if (!must(fork()))
		gate_wait(gate);
}

CLIENT(an_orphan_holds_off_the_hang_up)
{
	struct perf_event_attr attr = best_attr(100 * PERIOD);
	struct sampler sampler;
	struct child child;
	struct gate gate;

	attr.disabled = 0;
	attr.inherit = 1;
	gate_init(&gate);
	child_fork(&child, leave_an_orphan, &gate);
	sampler_open(&sampler, &attr, child.pid, 0);
	child_run(&child);
	IS(poll_events(sampler.fd), 0);
	gate_open(&gate);
	IS(poll_events(sampler.fd), POLLHUP);
}

CLIENT(context_switches)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_CONTEXT_SWITCHES);
	int all, user;

	/* Nothing may preempt the caller, so its sleeps are all its switches. */
	set_fifo_priority(99);
	all = open_enabled(attr, -1);
	attr.exclude_kernel = 1;
	user = open_enabled(attr, -1);
	event_reset(all);
	for (int i = 0; i < 25; i++)
		sleep_ns(MSEC);
	IS(event_count(all), 25);
	IS(event_count(user), 0);
}

CLIENT(context_switches_are_sampled)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_SOFTWARE,
						    PERF_COUNT_SW_CONTEXT_SWITCHES, 5);
	struct sampler sampler;

	/* With PERIOD among the fields the kernel would sample every one. */
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN;
	set_fifo_priority(99);
	sampler_open(&sampler, &attr, 0, -1);
	event_enable(sampler.fd);
	for (int i = 0; i < 22; i++)
		sleep_ns(MSEC);
	for_each_sample(&sampler, sample) {
		IS(sample.tid, gettid());
		HOLDS(sample_in_kernel(&sample));
		BETWEEN(sample_frames(&sample, PERF_CONTEXT_KERNEL).nr, 4, 20);
		BETWEEN(sample_frames(&sample, PERF_CONTEXT_USER).nr, 1, 30);
	}
	IS(sampler.samples, 4);
	HOLDS(sampler_balances(&sampler));
}

#define PAGES	200

static char *fresh_pages(void)
{
	char *pages = (char *)must(mmap(NULL, PAGES * page_size(), PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

	madvise(pages, PAGES * page_size(), MADV_NOHUGEPAGE);
	return pages;
}

/* Half of the pages are first touched by the caller, and half by the kernel for it. */
static __u64 count_faults(bool exclude_kernel)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_PAGE_FAULTS);
	size_t half = PAGES / 2 * page_size();
	int zero = must(open("/dev/zero", O_RDONLY)), fd;
	char *pages = fresh_pages();

	attr.exclude_kernel = exclude_kernel;
	fd = event_open(&attr, 0, -1);
	event_enable(fd);
	memset(pages, 1, half);
	must(read(zero, pages + half, half));
	event_disable(fd);
	return event_count(fd);
}

CLIENT(page_faults)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_PAGE_FAULTS);

	/* The first round also faults the code in. */
	count_faults(false);
	IS(count_faults(false), PAGES);
	DIFFERS(count_faults(true), PAGES / 2, PAGES);

	attr.exclude_user = 1;
	IS(attempt(attr, 0, -1, -1, 0), 0);
	attr.exclude_user = 0;
	attr.sample_period = 1;
	IS(attempt(attr, 0, -1, -1, 0), 0);
}

#define CGROUPS	"/sys/fs/cgroup"

static void spin_in_cgroup(void *directory)
{
	char path[64];

	snprintf(path, sizeof(path), "%s/cgroup.procs", (char *)directory);
	must(write_text(path, "0"));
	spin(WORK);
}

static int open_on_cgroup(struct perf_event_attr attr, const char *directory)
{
	attr.disabled = 0;
	return must(event_open_on(default_backend(), &attr, must(open(directory, O_RDONLY)), 0,
				  -1, PERF_FLAG_PID_CGROUP));
}

CLIENT(cgroup_events)
{
	struct perf_event_attr attr = best_attr(PERIOD);
	struct sampler inner;
	int outer;

	must(unshare(CLONE_NEWNS));
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	if (access(CGROUPS "/cgroup.procs", F_OK))
		must(mount("none", CGROUPS, "cgroup2", 0, NULL));
	/* The kernel's perf controller reaches new cgroups only once some other has been enabled. */
	must(write_text(CGROUPS "/cgroup.subtree_control", "+pids"));
	must(mkdir(CGROUPS "/outer", 0755));
	must(mkdir(CGROUPS "/outer/inner", 0755));
	outer = open_on_cgroup(software_attr(PERF_COUNT_SW_CPU_CLOCK), CGROUPS "/outer");
	sampler_attach(&inner, &attr, open_on_cgroup(attr, CGROUPS "/outer/inner"), RING_PAGES);

	spin(WORK);
	run_in_child(spin_in_cgroup, CGROUPS "/outer");
	run_in_child(spin_in_cgroup, CGROUPS "/outer/inner");
	must(rmdir(CGROUPS "/outer/inner"));
	must(rmdir(CGROUPS "/outer"));

	ABOUT(event_count(outer), 2 * WORK, 1.5);
	ABOUT(event_read(outer).enabled, 2 * WORK, 1.5);
	ABOUT(event_count(inner.fd), WORK, 3);
	ABOUT(sampler_drain(&inner), WORK / PERIOD, 3);
}

TEST_HARNESS_MAIN
