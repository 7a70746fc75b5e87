/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A source is something that counts and interrupts: a PMU, a timer, or one of the
 * kernel's perf events.  All sources have the same table of operations.
 *
 * A source knows nothing of contexts, groups, rings or how periods are chosen.  Of each
 * counter it sees only the meter: a count, and how much of the period is left.  It
 * advances the meter, and calls back when the period has run out.
 */
#ifndef PMUTAP_SOURCE_SOURCE_H
#define PMUTAP_SOURCE_SOURCE_H

#include <linux/list.h>
#include <linux/sched/clock.h>
#include <linux/types.h>
#include <uapi/linux/pmutap.h>

#include "compat/perf_abi.h"
#include "source/shared/link.h"

struct cgroup;
struct cpumask;
struct perf_event;
struct pmutap_shared;
struct pt_regs;
struct task_struct;

/* An open call, once it has been copied in and found well-formed. */
struct pmutap_request {
	struct pmutap_attr attr;
	struct pmutap_options options;
	const struct cpumask *pacers;	/* NULL unless the user chose them */
	struct task_struct *task;	/* NULL for a CPU-wide event */
	struct cgroup *cgroup;		/* NULL unless PERF_FLAG_PID_CGROUP */
	int cpu;			/* or -1 to follow the task */
	bool privileged;
	bool reads_memory;		/* the caller may read all of the observed tasks' */
	const char *reason;		/* out: why it was refused */
	int direct_err;			/* why it was left to shared counters, or zero */
	const char *direct_reason;
};

/* @reason is a constant sentence that gives the user the cause and the cure. */
static inline int pmutap_refuse(struct pmutap_request *req, int err, const char *reason)
{
	req->reason = reason;
	return err;
}

static inline int pmutap_refuse_guests_alone(struct pmutap_request *req)
{
	return pmutap_refuse(req, -EOPNOTSUPP,
			     "only the kernel's driver is told when a guest runs; use --counters shared");
}

/* How a source has decided to count an event.  It starts zeroed, and is constant after open. */
struct pmutap_config {
	const struct pmutap_source *source;
	u64 code, aux;		/* what to count, in the source's own terms */
	struct pmutap_shared *shared;	/* its kernel counters, or NULL */
	u64 min_period;
	unsigned long hooks;	/* mask of the enum pmutap_hook that it needs */
	bool sampling;		/* set before open: the event has a period */
	bool cpu_wide;		/* set before open: no task, and no cgroup */
	bool user_read;		/* user space may read the register itself */
	bool detailed;		/* its samples come with a struct pmutap_detail */
};

/* What only the source knows about a sample. */
struct pmutap_detail {
	u64 addr;		/* PERF_SAMPLE_ADDR */
	const void *raw;	/* PERF_SAMPLE_RAW */
	u32 raw_size;
	const u64 *kernel;	/* the kernel call chain, if it cannot be walked */
	unsigned int nr_kernel;
	bool exact;		/* the address is that of the event's own instruction */
};

struct pmutap_meter;

typedef void pmutap_expire_fn(struct pmutap_meter *meter, struct pt_regs *regs, u64 now);

/**
 * struct pmutap_meter - one event's count on one task or CPU
 * @count: the total so far
 * @left: counts until the period ends; never reached if there is no period.
 *	It may be zero or less at start, and the period then ends at once.
 * @weight: the length of the period under way.  A source of kernel counters may
 *	correct it, since it cannot always have the period that it was asked for.
 * @period: the nominal period, without jitter or throttling; zero if it has none
 * @prev: private to the source; usually its last raw reading
 * @expire: to be called when @left is zero or less.  Takes the sample, and
 *	leaves @left positive, having counted any further whole periods as late.
 *	Its last argument is local_clock(), as read after any earlier callback.
 * @skip: the same, for when no sample can be taken.  Every period that has
 *	ended is counted with the outcome @cause.
 * @reloaded: if set, to be called when the register of a running meter was rewritten
 * @halted: to be called when perf begins or ends throttling its kernel counter.
 *	The last argument is for how many nanoseconds it has been counting again.
 * @evict: stops the meter and its group, to take turns with others later, unless
 *	they are pinned; returns whether it did.  Not from an NMI or a source's operation.
 * @config: what to count
 * @task: whose meter this is, or NULL for a CPU's.  During a context switch it
 *	is started before that task is current.
 * @detail: set during @expire, if the configuration says so
 * @stalled: nanoseconds for which it was started but could not count
 * @node: for the source's list of running meters
 * @deadline: for a source that counts time
 * @slot: for a source that has to choose a hardware counter
 * @link: for a source of kernel counters
 *
 * While a meter runs, only the owner of its CPU (see cpu/owner.h) may touch it or
 * call its callbacks.  A source may call them from its stop operation too.  All
 * the callbacks but @evict are safe in an NMI, and start or stop no meter.
 */
struct pmutap_meter {
	u64 count;
	s64 left;
	u64 weight;
	u64 period;
	u64 prev;
	pmutap_expire_fn *expire;
	void (*skip)(struct pmutap_meter *meter, enum pmutap_outcome cause);
	void (*reloaded)(struct pmutap_meter *meter);
	void (*halted)(struct pmutap_meter *meter, bool halted, u64 counting);
	bool (*evict)(struct pmutap_meter *meter);
	const struct pmutap_config *config;
	struct task_struct *task;
	const struct pmutap_detail *detail;
	u64 stalled;
	struct hlist_node node;
	union {
		struct {
			u64 deadline;
			int slot;
		};
		struct pmutap_link link;
	};
};

static inline void pmutap_meter_expire_with(struct pmutap_meter *meter, struct pt_regs *regs,
					    const struct pmutap_detail *detail)
{
	meter->detail = detail;
	meter->expire(meter, regs, local_clock());
	meter->detail = NULL;
}

static inline void pmutap_meter_advance(struct pmutap_meter *meter, u64 delta)
{
	WRITE_ONCE(meter->count, meter->count + delta);
	meter->left -= delta;
}

/**
 * struct pmutap_source - the operations of a source; most may be NULL
 * @hardware: meters compete for counters, so they are multiplexed
 * @nanoseconds: it counts time, so a frequency is just a period
 * @init: at load.  A machine that lacks the source is not an error.
 * @exit: at unload, with nothing open; waits for the last handler
 * @open: -ENOENT if the event is not this source's, or the machine lacks it.
 *	Otherwise fills in the configuration and takes what the event needs.
 * @close: gives that back; no meter of the event is running
 * @fits: could these events all run together on an otherwise idle @cpu, or on
 *	some CPU if that is -1?
 * @cpu_up: this CPU came online or woke from suspend, or the module is loading
 * @cpu_down: the reverse; every meter has been stopped
 * @start: -EAGAIN if no counter is free, -ENODEV if this CPU cannot count it
 * @stop: brings @count and @left up to date.  No callback follows it.
 * @update: brings @count up to date.  May be called from within @expire.
 * @interrupt_cost: nanoseconds that an interrupt on this CPU spends in the source
 *	and the kernel's code below it, if that is much more than for a PMU's
 * @user_access: let the running task read the counters, or no longer
 * @user_index: perf_event_mmap_page's index for a running meter, whose 32-bit
 *	register held @prev at the last update
 *
 * @init to @fits may sleep, are serialised, and are called without
 * cpus_read_lock().  The rest are called by the CPU's owner, perhaps under a
 * run queue's lock.  @now is local_clock().  In @update it is zero if only
 * the count is wanted, unless the source counts @nanoseconds.
 */
struct pmutap_source {
	bool hardware;
	bool nanoseconds;

	int (*init)(void);
	void (*exit)(void);
	int (*open)(struct pmutap_request *req, struct pmutap_config *config);
	void (*close)(const struct pmutap_config *config);
	bool (*fits)(const struct pmutap_config *const *configs, unsigned int nr, int cpu);

	void (*cpu_up)(void);
	void (*cpu_down)(void);
	int (*start)(struct pmutap_meter *meter, u64 now);
	void (*stop)(struct pmutap_meter *meter, u64 now);
	void (*update)(struct pmutap_meter *meter, u64 now);
	u32 (*interrupt_cost)(void);
	void (*user_access)(bool allow);
	u32 (*user_index)(const struct pmutap_meter *meter);
};

extern const struct pmutap_source pmutap_pmuv3_source;
extern const struct pmutap_source pmutap_x86_source;
extern const struct pmutap_source pmutap_nmi_clock_source;
extern const struct pmutap_source pmutap_timer_source;
extern const struct pmutap_source pmutap_soft_source;
extern const struct pmutap_source pmutap_shared_hardware_source;
extern const struct pmutap_source pmutap_shared_software_source;

static inline bool pmutap_counts_on_pmu(const struct pmutap_config *config)
{
	return config->source->hardware || config->source == &pmutap_shared_hardware_source;
}

/* These call the operation of the same name: of the event's source, or else of each in turn. */
int pmutap_source_open(struct pmutap_request *req, struct pmutap_config *config);
void pmutap_source_close(const struct pmutap_config *config);
bool pmutap_source_fits(const struct pmutap_config *const *configs, unsigned int nr, int cpu);
void pmutap_source_cpu_up(void);
void pmutap_source_cpu_down(void);
int pmutap_source_init(void);
void pmutap_source_exit(void);

#endif /* PMUTAP_SOURCE_SOURCE_H */
