// SPDX-License-Identifier: GPL-2.0-only
/*
 * A client that knows only perf_event_open(2), for the tests of pmutap run.
 * It prints who served each event, or the name of the errno.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/load.h"
#include "lib/nmi.h"
#include "lib/sampler.h"
#include "lib/system.h"

static int perf_event_open(struct perf_event_attr *attr, int cpu, int leader)
{
	return syscall(SYS_perf_event_open, attr, 0, cpu, leader, 0);
}

static const char *server(int fd)
{
	return served_by_module(fd) ? "module" : "kernel";
}

/*
 * @name is TYPE:CONFIG[:PERIOD[:SAMPLE_TYPE]], after an "r" for an event such as a
 * recorder opens.  Prints only a failure.
 */
static int open_quietly(const char *name, int leader)
{
	struct perf_event_attr attr = counting_attr(0, 0);
	int fd;

	attr.sample_id_all = *name == 'r';
	if (sscanf(name + attr.sample_id_all, "%u:%llu:%llu:%llu", &attr.type, &attr.config,
		   &attr.sample_period, &attr.sample_type) < 2)
		die("bad event %s", name);
	fd = perf_event_open(&attr, -1, leader);
	if (fd < 0)
		puts(strerrorname_np(errno));
	return fd;
}

static int open_named(const char *name, int leader)
{
	int fd = open_quietly(name, leader);

	if (fd >= 0)
		puts(server(fd));
	return fd;
}

static void open_each(char **names)
{
	while (*names)
		open_named(*names++, -1);
}

/* This and the next few end by printing who serves their first event by then. */
static void group(char **names)
{
	int leader = open_named(names[0], -1);

	while (*++names)
		open_named(*names, leader);
	puts(server(leader));
}

static void share(char **names)
{
	int owner = open_named(names[0], -1), guest = open_named(names[1], -1);
	struct ring ring;

	ring_map(&ring, owner, 1);
	puts(ioctl(guest, PERF_EVENT_IOC_SET_OUTPUT, owner) ? strerrorname_np(errno) : "shared");
	puts(server(owner));
}

/* The second event is sys_enter_write; prints how many of three writes it counts. */
static void filter(char **names)
{
	int first = open_named(names[0], -1), writes = open_named(names[1], -1);
	int null = must(open("/dev/null", O_WRONLY));

	must(fcntl(first, F_SETFL, O_NONBLOCK));
	must(fcntl(writes, F_SETFD, FD_CLOEXEC));
	if (ioctl(writes, PERF_EVENT_IOC_SET_FILTER, "count == 2"))
		puts(strerrorname_np(errno));
	event_enable(writes);
	for (int size = 1; size <= 3; size++)
		must(write(null, "abc", size));
	event_disable(writes);
	if (!(fcntl(first, F_GETFL) & O_NONBLOCK) || fcntl(first, F_GETFD) || !fcntl(writes, F_GETFD))
		puts("flags-lost");
	printf("%llu %s\n", event_count(writes), server(first));
}

static void store_in_map(char **names)
{
	union bpf_attr create = {
		.map_type = BPF_MAP_TYPE_PERF_EVENT_ARRAY,
		.key_size = sizeof(int),
		.value_size = sizeof(int),
		.max_entries = 1,
	};
	int fd = open_named(names[0], -1), key = 0;
	union bpf_attr update;

	memset(&update, 0, sizeof(update));
	update.map_fd = must(syscall(SYS_bpf, BPF_MAP_CREATE, &create, 4 * sizeof(int)));
	update.key = (uintptr_t)&key;
	update.value = (uintptr_t)&fd;
	puts(syscall(SYS_bpf, BPF_MAP_UPDATE_ELEM, &update, sizeof(update)) ?
	     strerrorname_np(errno) : "stored");
	puts(server(fd));
}

/* Who serves a mapped, an identified, a counting and an idle event, after one more is opened. */
static void in_use(char **names)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	int mapped = open_quietly("r1:9:1", -1), known = open_quietly("r1:9:1", -1);
	int idle = open_quietly("1:1", -1), counting;
	struct ring ring;
	__u64 id;

	attr.disabled = 0;
	counting = must(perf_event_open(&attr, -1, -1));
	ring_map(&ring, mapped, 1);
	must(ioctl(known, PERF_EVENT_IOC_ID, &id));
	open_named(names[0], -1);
	printf("%s %s %s %s\n", server(mapped), server(known), server(counting), server(idle));
}

static void print_whether_counting(int first, int second)
{
	__u64 before[] = { event_count(first), event_count(second) };

	spin(100000);
	printf("%d%d\n", event_count(first) > before[0], event_count(second) > before[1]);
}

static void switch_by_prctl(char **names)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	int fd = open_named("1:1", -1), on_kernel;

	/* The C library's own syscall(), which a preloaded library does not stand in for. */
	typeof(syscall) *direct = dlsym(dlopen("libc.so.6", RTLD_NOW), "syscall");

	on_kernel = must(direct(SYS_perf_event_open, &attr, 0, -1, -1, 0));
	print_whether_counting(fd, on_kernel);
	must(prctl(PR_TASK_PERF_EVENTS_ENABLE));
	print_whether_counting(fd, on_kernel);
	must(syscall(SYS_prctl, PR_TASK_PERF_EVENTS_DISABLE));
	print_whether_counting(fd, on_kernel);
}

/* As a daemon does; and then a file takes the number that the device had. */
static void close_everything(char **names)
{
	int last = 0, kept = 0;

	open_named("1:0", -1);
	closefrom(STDERR_FILENO + 1);
	while (last < 500)
		last = must(open("/dev/null", O_RDONLY));
	open_named("1:0", -1);
	for (int fd = STDERR_FILENO + 1; fd <= last; fd++)
		kept += !fcntl(fd, F_GETFD);
	puts(kept == last - STDERR_FILENO ? "kept" : "lost");
}

static void other_calls(char **names)
{
	char name[16];
	int fds[2], pending;

	errno = EDOM;
	must(syscall(SYS_pipe2, fds, 0));
	must(syscall(SYS_write, fds[1], "abc", 3));
	must(ioctl(fds[0], FIONREAD, &pending));
	must(prctl(PR_SET_NAME, "untouched"));
	must(prctl(PR_GET_NAME, name));
	must(close(fds[0]));
	close(must(perf_event_open(&(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE }, -1, -1)));
	printf("%d %s %s\n", pending, name, strerrorname_np(errno));

	puts(strerrorname_np(errno_of(close(fds[0]))));
	puts(strerrorname_np(errno_of(perf_event_open((void *)8, -1, -1))));
	puts(strerrorname_np(errno_of(syscall(SYS_bpf, BPF_LINK_CREATE, 8, 64))));
}

/* Run for 30 periods and sleep for 30; print the time sampled, and whether periods vary. */
static void sample(char **names)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
						    2 * MSEC);
	struct sampler sampler;
	int varied = 0;

	pin_to_cpu(0);
	sampler_attach(&sampler, &attr, must(perf_event_open(&attr, 0, -1)), RING_PAGES);
	event_enable(sampler.fd);
	burn_user(60 * MSEC);
	sleep_ns(60 * MSEC);
	event_disable(sampler.fd);
	for_each_sample(&sampler, sample)
		varied += sample.period != attr.sample_period;
	printf("%llu %llu %d\n", sampler.periods / MSEC, sampler.samples, varied);
}

/* Sample 30 ms at a period of 20 us; print the number of samples. */
static void flood(char **names)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
						    20 * USEC);
	struct sampler sampler;

	sampler_attach(&sampler, &attr, must(perf_event_open(&attr, -1, -1)), RING_PAGES);
	event_enable(sampler.fd);
	burn_user(30 * MSEC);
	event_disable(sampler.fd);
	printf("%llu\n", sampler_drain(&sampler));
}

/* Print the percentage of the irqs_off module's load that is seen to have interrupts off. */
static void irqs_off(char **names)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
						    250 * USEC);
	struct sampler sampler;

	prepare_for_nmis();
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	sampler_attach(&sampler, &attr, must(perf_event_open(&attr, -1, -1)), RING_PAGES);
	event_enable(sampler.fd);
	give_way();
	run_irqs_off(300);
	printf("%.0f\n", tally_irqs_off(&sampler).off);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(char **arguments);
	} actions[] = {
		{ "open", open_each }, { "group", group }, { "share", share },
		{ "filter", filter }, { "map", store_in_map }, { "in-use", in_use },
		{ "prctl", switch_by_prctl }, { "close-everything", close_everything },
		{ "other-calls", other_calls }, { "sample", sample },
		{ "flood", flood }, { "irqs-off", irqs_off },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(actions) / sizeof(*actions); i++) {
		if (!strcmp(argv[1], actions[i].name)) {
			actions[i].run(argv + 2);
			return 0;
		}
	}
	die("no such action");
}
