/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The pmutap ABI.  PMUTAP_IOC_OPEN on PMUTAP_DEVICE stands in for
 * perf_event_open(2) and returns a descriptor that behaves as that page
 * describes.  This header holds only what pmutap adds.
 *
 * Every structure starts with its own size and only ever grows at the end.
 * The module takes missing fields as zero, answers E2BIG to non-zero fields
 * that it does not know, and sets "size" to the number of bytes it filled in.
 */
#ifndef _UAPI_LINUX_PMUTAP_H
#define _UAPI_LINUX_PMUTAP_H

#include <linux/ioctl.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#define PMUTAP_DEVICE		"/dev/pmutap"

/* Which source serves a PERF_COUNT_SW_CPU_CLOCK event. */
enum pmutap_clock {
	PMUTAP_CLOCK_TIMER,	/* a timer interrupt, as in perf */
	PMUTAP_CLOCK_NMI,	/* x86: NMIs sent by other CPUs, the pacers */
	PMUTAP_CLOCK_WALL,	/* every thread, on a CPU or not */
};

/* Who programs the hardware for a hardware event.  Other events ignore it. */
enum pmutap_counters {
	PMUTAP_COUNTERS_AUTO,	/* direct where that can serve the event, else shared */
	PMUTAP_COUNTERS_DIRECT,	/* the module, with its own overflow handler */
	PMUTAP_COUNTERS_SHARED,	/* the kernel's driver, whose overflows call the module */
};

/* Vary each period by up to a half either way; samples carry the true one. */
#define PMUTAP_F_JITTER		(1ULL << 0)
/* Cover every thread that the target's process has or comes to have. */
#define PMUTAP_F_PROCESS	(1ULL << 1)
/* Accept an offline CPU, and run whenever that CPU is online. */
#define PMUTAP_F_HOTPLUG	(1ULL << 2)
/* End an incomplete call chain with a PMUTAP_FRAME_CUT_* entry. */
#define PMUTAP_F_MARK_CUT	(1ULL << 3)
/* Finish a user call chain that met an absent page where it may fault. */
#define PMUTAP_F_FINISH_STACKS	(1ULL << 4)
/* Wall clock: do not scan off-CPU threads; a wait is sampled when it ends. */
#define PMUTAP_F_WALL_LIGHT	(1ULL << 5)
/* NMI clock: interrupt nohz_full CPUs too, which are otherwise left in peace. */
#define PMUTAP_F_NOHZ_FULL	(1ULL << 6)

/**
 * struct pmutap_options - what an event can do beyond perf; zeroes give perf
 * @size: of this structure
 * @clock: enum pmutap_clock; only a cpu-clock event may leave the default
 * @flags: PMUTAP_F_*
 * @idle_period: wall clock: a thread that stays off the CPU gets one sample,
 *	as heavy as all that it stands for, in this many nanoseconds; zero for
 *	one each period
 * @min_wait: PMUTAP_F_WALL_LIGHT: drop waits shorter than this, in nanoseconds
 * @pacers: NMI clock: address of a CPU bitmap, as for sched_setaffinity(2),
 *	that names at least two pacers; zero lets the module choose
 * @pacers_size: bytes at @pacers
 * @budget: the share of each CPU, in millionths, that the session's samples
 *	may take before this event is throttled; zero for the default.  The
 *	events opened through one descriptor of the device are a session.
 * @counters: enum pmutap_counters
 * @reserved: zero
 */
struct pmutap_options {
	__u32 size;
	__u32 clock;
	__aligned_u64 flags;
	__aligned_u64 idle_period;
	__aligned_u64 min_wait;
	__aligned_u64 pacers;
	__u32 pacers_size;
	__u32 budget;
	__u32 counters;
	__u32 reserved;
};

#define PMUTAP_BUDGET_DEFAULT	250000
#define PMUTAP_BUDGET_MIN	1000
#define PMUTAP_BUDGET_MAX	500000

/* No reason for a refusal is longer than this, with its NUL. */
#define PMUTAP_REASON_MAX	256

/**
 * struct pmutap_open - the argument of PMUTAP_IOC_OPEN
 * @size: of this structure
 * @pid: as for perf_event_open(2)
 * @cpu: likewise
 * @group_fd: likewise
 * @flags: likewise, PERF_FLAG_*
 * @attr: address of a struct perf_event_attr
 * @options: address of a struct pmutap_options, or zero
 * @reason: address of PMUTAP_REASON_MAX bytes, or zero.  A failed open leaves
 *	a sentence for the user there, or an empty string if errno says it all.
 */
struct pmutap_open {
	__u32 size;
	__s32 pid;
	__s32 cpu;
	__s32 group_fd;
	__aligned_u64 flags;
	__aligned_u64 attr;
	__aligned_u64 options;
	__aligned_u64 reason;
};

/* What a wall-clock sample's PERF_SAMPLE_WEIGHT holds; zero in other samples. */
enum pmutap_thread_state {
	PMUTAP_THREAD_RUNNING = 1,
	PMUTAP_THREAD_RUNNABLE,		/* waiting for a CPU */
	PMUTAP_THREAD_BLOCKED,
};

/*
 * The last entry of an incomplete call chain.  These lie just below perf's
 * context markers, so that other tools show one more unknown frame.
 */
#define PMUTAP_FRAME_CUT_DEPTH	((__u64)PERF_CONTEXT_MAX - 1)
#define PMUTAP_FRAME_CUT_FAULT	((__u64)PERF_CONTEXT_MAX - 2)

/* A trigger is the end of a sampling period.  Each has exactly one of these outcomes. */
enum pmutap_outcome {
	PMUTAP_DELIVERED,
	PMUTAP_LOST_FULL,		/* no room in the ring */
	PMUTAP_LOST_PAUSED,		/* PERF_EVENT_IOC_PAUSE_OUTPUT */
	PMUTAP_LOST_NO_RING,		/* nothing is mapped */
	PMUTAP_FILTERED_MODE,		/* exclude_user, exclude_kernel */
	PMUTAP_FILTERED_IDLE,		/* exclude_idle */
	PMUTAP_FILTERED_GUEST,		/* exclude_guest */
	PMUTAP_FILTERED_TASK,		/* a task that the event may not see */
	PMUTAP_FILTERED_BPF,		/* the program returned zero */
	PMUTAP_FILTERED_SHORT,		/* a wait below min_wait */
	PMUTAP_SKIPPED_BUSY,		/* the CPU was rescheduling events */
	PMUTAP_SKIPPED_IDLE,		/* the CPU was left asleep */
	PMUTAP_SKIPPED_LATE,		/* served only after the next was due */
	PMUTAP_SKIPPED_THROTTLED,	/* over the budget */
	PMUTAP_SKIPPED_BPF,		/* the program could not run safely */
	PMUTAP_NR_OUTCOMES,
};

#define PMUTAP_MAX_OUTCOMES	32

/* A counter of the kernel's feeds the event. */
#define PMUTAP_STATS_SHARED	(1ULL << 0)
/* The event writes to a ring: its own, or another event's. */
#define PMUTAP_STATS_MAPPED	(1ULL << 1)

/**
 * struct pmutap_stats - an event's statistics, summed over its inherited counters
 * @size: of this structure
 * @reserved: zero
 * @triggers: periods that ended; the sum of @outcomes once the event is stopped
 * @outcomes: indexed by enum pmutap_outcome
 * @hits_user: triggers that interrupted user code
 * @hits_kernel: kernel code, other than the idle task
 * @hits_idle: the idle task
 * @cut_depth: call chains that were deeper than the limit
 * @cut_fault: call chains that ended at memory that could not be read
 * @throttles: times that the event went over its budget, or over perf's rate
 * @records_lost: records other than samples that found no room
 * @inherit_failures: new tasks that go unobserved for want of memory
 * @flags: PMUTAP_STATS_*
 */
struct pmutap_stats {
	__u32 size;
	__u32 reserved;
	__aligned_u64 triggers;
	__aligned_u64 outcomes[PMUTAP_MAX_OUTCOMES];
	__aligned_u64 hits_user;
	__aligned_u64 hits_kernel;
	__aligned_u64 hits_idle;
	__aligned_u64 cut_depth;
	__aligned_u64 cut_fault;
	__aligned_u64 throttles;
	__aligned_u64 records_lost;
	__aligned_u64 inherit_failures;
	__aligned_u64 flags;
};

/* PMUTAP_COUNTERS_SHARED, tracepoints and sampled page faults. */
#define PMUTAP_FEATURE_SHARED		(1ULL << 0)
/* PMUTAP_F_FINISH_STACKS; without this the flag gets EOPNOTSUPP. */
#define PMUTAP_FEATURE_FINISH_STACKS	(1ULL << 1)
/* PMUTAP_CLOCK_NMI */
#define PMUTAP_FEATURE_NMI_CLOCK	(1ULL << 2)
/* PERF_RECORD_MMAP2 can carry a build id. */
#define PMUTAP_FEATURE_BUILD_ID		(1ULL << 3)
/* Records can be timed by CLOCK_TAI. */
#define PMUTAP_FEATURE_CLOCK_TAI	(1ULL << 4)
/* PERF_SAMPLE_CGROUP and PERF_RECORD_CGROUP */
#define PMUTAP_FEATURE_CGROUP_RECORDS	(1ULL << 5)
/* PERF_RECORD_KSYMBOL, for BPF programs. */
#define PMUTAP_FEATURE_KSYMBOLS		(1ULL << 6)

/**
 * struct pmutap_info - the module's limits, and its counts since it was loaded
 * @size: of this structure
 * @max_stack: entries in a call chain
 * @max_group: events in a group
 * @max_events: counters that one user without privilege may hold.  An event has
 *	one for each task or CPU that it observes.
 * @max_ring_bytes: data in one ring
 * @max_freq: samples a second in frequency mode
 * @min_hw_period: the smallest period of the cycle counter
 * @min_timer_period: of cpu-clock and task-clock, in nanoseconds
 * @min_nmi_period: of the NMI clock
 * @min_wall_period: of the wall clock
 * @events_opened: successful opens
 * @events_alive: counters that exist now
 * @commands_local: commands that their caller ran, being on the right CPU
 * @commands_queued: commands given to another CPU's thread
 * @commands_waited: of those, the ones that found the queue full
 * @commands_forced: times that an IPI drained a queue for a starved thread
 * @features: PMUTAP_FEATURE_*, what this build of the module can do
 */
struct pmutap_info {
	__u32 size;
	__u32 max_stack;
	__u32 max_group;
	__u32 max_events;
	__aligned_u64 max_ring_bytes;
	__aligned_u64 max_freq;
	__aligned_u64 min_hw_period;
	__aligned_u64 min_timer_period;
	__aligned_u64 min_nmi_period;
	__aligned_u64 min_wall_period;
	__aligned_u64 events_opened;
	__aligned_u64 events_alive;
	__aligned_u64 commands_local;
	__aligned_u64 commands_queued;
	__aligned_u64 commands_waited;
	__aligned_u64 commands_forced;
	__aligned_u64 features;
};

/* The numbers hold no size, so they stay the same as the structures grow. */
#define PMUTAP_IOC_MAGIC	0xB9

/* On the device. */
#define PMUTAP_IOC_OPEN		_IO(PMUTAP_IOC_MAGIC, 0) /* struct pmutap_open */
#define PMUTAP_IOC_INFO		_IO(PMUTAP_IOC_MAGIC, 1) /* struct pmutap_info */
/* prctl(PR_TASK_PERF_EVENTS_*): the events that the calling thread opened. */
#define PMUTAP_IOC_TASK_ENABLE	_IO(PMUTAP_IOC_MAGIC, 2)
#define PMUTAP_IOC_TASK_DISABLE	_IO(PMUTAP_IOC_MAGIC, 3)

/* On an event, beside PERF_EVENT_IOC_*. */
#define PMUTAP_IOC_STATS	_IO(PMUTAP_IOC_MAGIC, 16) /* struct pmutap_stats */

#endif /* _UAPI_LINUX_PMUTAP_H */
