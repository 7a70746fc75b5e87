/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Events, on the module or on the kernel's perf.  Nothing here uses libpmutap,
 * so that a mistake in the library cannot hide the same one in the module.
 */
#ifndef SELFTESTS_EVENT_H
#define SELFTESTS_EVENT_H

#include <linux/pmutap.h>
#include <stdbool.h>
#include <sys/types.h>

enum backend {
	ON_MODULE,
	ON_PERF,
};

/*
 * The module, unless SELFTEST_ON_PERF is set: that checks a test's own
 * expectations against the kernel.
 */
enum backend default_backend(void);

/* This process's session: a descriptor of the device, opened on first use. */
int session_fd(void);
/* Close it, so that the next event belongs to a new one. */
void session_end(void);

/* Everything that an open can say; zeroes give the calling task on CPU 0. */
struct open_request {
	struct perf_event_attr *attr;
	pid_t pid;
	int cpu;
	int group_fd;
	unsigned long flags;
	const struct pmutap_options *options;	/* "size" may be left zero */
};

/*
 * These return a descriptor or a negative errno.  They fail the test if the
 * descriptor did not come from the backend that was asked.
 */
int event_request(enum backend backend, const struct open_request *request);
int event_open_on(enum backend backend, struct perf_event_attr *attr, pid_t pid,
		  int cpu, int group_fd, unsigned long flags);
int event_try(struct perf_event_attr *attr, pid_t pid, int cpu,
	      const struct pmutap_options *options);

/* What the module said about this thread's last open. */
const char *last_reason(void);

/* Zero if such an event can be opened, else the errno; nothing stays open. */
int open_errno(struct perf_event_attr *attr, pid_t pid, int cpu,
	       const struct pmutap_options *options);

/* From here on, a helper that cannot do its job fails the test. */
int event_open(struct perf_event_attr *attr, pid_t pid, int cpu);
int event_open_with(struct perf_event_attr *attr, pid_t pid, int cpu,
		    const struct pmutap_options *options);
int event_open_member(struct perf_event_attr *attr, pid_t pid, int cpu, int leader);

bool served_by_module(int fd);

void event_enable(int fd);
void event_disable(int fd);
void event_reset(int fd);
__u64 event_id(int fd);
/* Enable the event, spin() and disable it. */
void event_spin(int fd, __u64 instructions);
/* The events that poll() reports within a time, asking for POLLIN. */
int event_poll(int fd, int milliseconds);

/* The first value that read() gives, in any format but PERF_FORMAT_GROUP. */
__u64 event_count(int fd);

#define FORMAT_TIMES	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define FORMAT_ALL	(FORMAT_TIMES | PERF_FORMAT_ID | PERF_FORMAT_LOST)

struct reading {
	__u64 value;
	__u64 enabled;
	__u64 running;
	__u64 id;
	__u64 lost;
};

/* For an event whose read format is FORMAT_ALL, as the attrs below have. */
struct reading event_read(int fd);

struct pmutap_stats event_stats(int fd);
__u64 event_outcome(int fd, enum pmutap_outcome which);
struct pmutap_info module_info(void);
/* Wait for the module to free events, which may take a grace period. */
bool events_alive_fall_to(__u64 count);

/*
 * Whether a stopped event's outcomes add up to its triggers, and @delivered of
 * them reached the ring.  Prints the statistics if not.
 */
#define ANY_DELIVERED	(~0ULL)
bool stats_balance(int fd, __u64 delivered);
void stats_print(const struct pmutap_stats *stats);

/* A disabled counting event. */
struct perf_event_attr counting_attr(__u32 type, __u64 config);

#define SAMPLE_BASIC \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)

/* A disabled sampling event with the fields of SAMPLE_BASIC. */
struct perf_event_attr sampling_attr(__u32 type, __u64 config, __u64 period);

/* Shorthands for the two above; a period of zero gives a counting event. */
struct perf_event_attr cpu_clock_attr(__u64 period);
struct perf_event_attr dummy_attr(void);

bool has_event(__u32 type, __u64 config);
bool has_pmu(void);

/*
 * Cycles where there is a PMU, else cpu-clock.  In a guest either counts one
 * for each nanosecond.  A period of zero gives a counting event.
 */
struct perf_event_attr best_attr(__u64 period);

#endif /* SELFTESTS_EVENT_H */
