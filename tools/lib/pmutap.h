/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * libpmutap: open events, read their rings, and run sessions over many CPUs.
 *
 * A call that can fail returns a negative errno.  The caller sets the "size" of
 * every structure that has one; fields that it lacks are taken as zero, and
 * non-zero fields that the library does not know are answered with -E2BIG.
 * A handle is for one thread at a time.  See libpmutap(3).
 */
#ifndef LIBPMUTAP_H
#define LIBPMUTAP_H

#include <linux/pmutap.h>
#include <stddef.h>
#include <sys/types.h>
#include <sys/uio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Events.  These calls allocate nothing and are async-signal-safe. */

/* In place of a device: use the kernel's perf, which takes no options. */
#define PMUTAP_KERNEL_PERF	(-0x7e4f)

/* A close-on-exec descriptor; -ENOENT if the module is not loaded. */
int pmutap_device_open(void);
int pmutap_device_info(int device, struct pmutap_info *info);

/*
 * perf_event_open(2) through @device.  @options may be NULL.  @reason is NULL or
 * PMUTAP_REASON_MAX bytes, where a failure leaves a sentence or an empty string.
 */
int pmutap_event_open(int device, struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
		      unsigned long flags, const struct pmutap_options *options, char *reason);
/* -ENOTTY for an event of the kernel's perf. */
int pmutap_event_stats(int event, struct pmutap_stats *stats);

/* Unwind tables, for events with PMUTAP_F_TABLES.  Each call is its PMUTAP_IOC_TABLE_*. */
int pmutap_table_wanted(int device, struct pmutap_wanted *wanted);
int pmutap_table_load(int device, const struct pmutap_table *table);
int pmutap_table_prune(int device);
/* Python's frames, for events with PMUTAP_F_PYTHON.  Each call is its PMUTAP_IOC_PYTHON_*. */
int pmutap_python_load(int device, const struct pmutap_python_layout *layout);
int pmutap_python_read(int device, const struct pmutap_python_read *read);

/* Rings. */

struct pmutap_ring;

/* Keep the newest records rather than the oldest; needs attr.write_backward. */
#define PMUTAP_RING_OVERWRITE	(1U << 0)

/**
 * struct pmutap_ring_opts - how to map a ring
 * @size: of this structure
 * @flags: PMUTAP_RING_*
 * @pages: of data, a power of two; zero for 512 KiB
 * @reserved: zero
 */
struct pmutap_ring_opts {
	__u32 size;
	__u32 flags;
	__u32 pages;
	__u32 reserved;
};

/* @record lasts until this returns.  Anything but zero stops the reading. */
typedef int (*pmutap_record_fn)(const struct perf_event_header *record, void *context);

/* @opts may be NULL.  @event must stay open while the ring is in use. */
int pmutap_ring_map(int event, const struct pmutap_ring_opts *opts, struct pmutap_ring **ring);
void pmutap_ring_unmap(struct pmutap_ring *ring);

/*
 * Hand the unread records to @fn, oldest first and each in one piece.  Returns
 * zero, what @fn stopped with (that record counts as read), or -EBADMSG.
 */
int pmutap_ring_read(struct pmutap_ring *ring, pmutap_record_fn fn, void *context);

/*
 * Point @span at the unread records, oldest first, ready for writev(2), and
 * return their bytes.  A record may straddle the two parts; a header never does.
 * They stay in place until pmutap_ring_release() gives whole records back.
 */
ssize_t pmutap_ring_peek(struct pmutap_ring *ring, struct iovec span[2]);
void pmutap_ring_release(struct pmutap_ring *ring, size_t bytes);

/* Sessions: events on a set of tasks and CPUs, with one ring for each CPU. */

struct pmutap_session;

/* Each pid stands for all the threads of its process. */
#define PMUTAP_SESSION_PROCESSES	(1U << 0)
/* A task that has gone is no error, unless they all have. */
#define PMUTAP_SESSION_MAY_EXIT		(1U << 1)
/* Each pid is a descriptor of a cgroup's directory, as with PERF_FLAG_PID_CGROUP. */
#define PMUTAP_SESSION_CGROUPS		(1U << 2)

/**
 * struct pmutap_session_opts - what a session observes
 * @size: of this structure
 * @flags: PMUTAP_SESSION_*
 * @pids: the tasks; none for whatever runs on @cpus
 * @nr_pids: their number
 * @cpus: the CPUs; none for wherever @pids run, which suits counting
 * @nr_cpus: their number
 */
struct pmutap_session_opts {
	__u32 size;
	__u32 flags;
	const pid_t *pids;
	size_t nr_pids;
	const int *cpus;
	size_t nr_cpus;
};

/**
 * struct pmutap_count - an event's total over a session
 * @size: of this structure
 * @reserved: zero
 * @value: as counted
 * @scaled: as estimated for the whole time, where counters were shared
 * @enabled: nanoseconds
 * @running: nanoseconds, of those, on a counter
 * @lost: records, if attr.read_format has PERF_FORMAT_LOST
 */
struct pmutap_count {
	__u32 size;
	__u32 reserved;
	__u64 value;
	__u64 scaled;
	__u64 enabled;
	__u64 running;
	__u64 lost;
};

#define PMUTAP_NO_LEADER	(-1)
#define PMUTAP_ALL_EVENTS	(-1)

/* @device stays the caller's, and must stay open while events are added. */
int pmutap_session_new(int device, const struct pmutap_session_opts *opts,
		       struct pmutap_session **session);
void pmutap_session_free(struct pmutap_session *session);

/*
 * Open an event on every task and CPU, or on none, and return its number: they
 * count from zero.  @leader is the number of its group's leader.  The two times
 * and the id are added to attr.read_format; PERF_FORMAT_GROUP is refused.
 */
int pmutap_session_add(struct pmutap_session *session, const struct perf_event_attr *attr,
		       const struct pmutap_options *options, int leader);
/* Why the last pmutap_session_add() failed, or "" if errno says it all. */
const char *pmutap_session_reason(const struct pmutap_session *session);

/* Map all the rings or none, once all the events are added. */
int pmutap_session_map(struct pmutap_session *session, const struct pmutap_ring_opts *opts);
/* NULL past the last ring. */
struct pmutap_ring *pmutap_session_ring(const struct pmutap_session *session, size_t index);
/* pmutap_ring_read() on each ring in turn. */
int pmutap_session_read(struct pmutap_session *session, pmutap_record_fn fn, void *context);

/*
 * Wait for a ring to reach its watermark, as poll(2) does.  Returns 1 once all
 * the tasks have exited, when the rings may still hold records, and else 0.
 */
int pmutap_session_wait(struct pmutap_session *session, int timeout_ms);
/* For an event loop: when this is readable, wait with no timeout, and read. */
int pmutap_session_fd(const struct pmutap_session *session);

int pmutap_session_enable(struct pmutap_session *session);
int pmutap_session_disable(struct pmutap_session *session);
/* An ioctl on each descriptor of @event, or of PMUTAP_ALL_EVENTS. */
int pmutap_session_ioctl(struct pmutap_session *session, int event, unsigned long request,
			 unsigned long arg);

/* Store up to @room of the ids that @event's records carry; return how many it has. */
int pmutap_session_ids(struct pmutap_session *session, int event, __u64 *ids, size_t room);
int pmutap_session_count(struct pmutap_session *session, int event, struct pmutap_count *count);
/*
 * Read every event at once, which is cheaper than one by one, and call @fn for each in turn.
 * @count is NULL for a pinned event that lost its counter.  A result other than 0 ends the calls,
 * and is returned.
 */
typedef int (*pmutap_count_fn)(int event, const struct pmutap_count *count, void *context);
int pmutap_session_count_each(struct pmutap_session *session, pmutap_count_fn fn, void *context);
/* The sum for @event or PMUTAP_ALL_EVENTS; -ENOTTY on the kernel's perf. */
int pmutap_session_stats(struct pmutap_session *session, int event, struct pmutap_stats *stats);

#ifdef __cplusplus
}
#endif

#endif /* LIBPMUTAP_H */
