/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What all kinds of record share.
 *
 * A record is built directly in the ring if its largest possible size fits there.
 * Otherwise it is built in this CPU's scratch buffer, and then either copied whole or
 * counted as lost.
 *
 * Except where noted, the caller owns its CPU and is the ring's one writer (see
 * pmutap_ring_context()).  All of it is safe in an NMI.
 */
#ifndef PMUTAP_ENCODE_RECORD_H
#define PMUTAP_ENCODE_RECORD_H

#include <linux/pid_namespace.h>
#include <linux/sched/clock.h>
#include <uapi/linux/pmutap.h>

#include "compat/perf_abi.h"
#include "ring/output.h"
#include "unwind/table_walk.h"

/* The layout of one event's records, and the ring that they go to.  Constant after open. */
struct pmutap_encoder {
	u64 sample_type;
	u32 max_sample;			/* bytes, without SAMPLE_READ's values or raw data */
	u32 wakeup_events;
	u64 (*clock)(void);		/* NULL for local_clock() */
	struct pid_namespace *pid_ns;	/* NULL for the initial one */
	u64 id;
	struct pmutap_output output;
	u64 regs_user;
	u64 regs_intr;
	u32 stack_user;
	u16 max_stack;
	u8 time_at, period_at;		/* words into a sample, or zero if it has no such field */
	bool sample_id_all;
	bool kernel_chain;
	bool user_chain;
	bool mark_cut;
	bool finish_stacks;
	struct pmutap_walker walker;
};

/*
 * Statistics of the samples and other records that one counter has tried to write;
 * struct pmutap_stats explains the fields.  The PERF_SAMPLE_STREAM_ID that those
 * records carry is kept here too.
 */
struct pmutap_tally {
	u64 hits_user, hits_kernel, hits_idle;
	u64 outcomes[PMUTAP_NR_OUTCOMES];
	u64 cuts[PMUTAP_NR_CUTS - 1];	/* by enum pmutap_cut, less one */
	u64 stacks_copied;
	u64 throttles;
	u64 records_lost;
	u64 stream_id;
};

/* Counts @nr triggers, that is, periods that ended, which all had the same @outcome. */
static __always_inline void pmutap_tally_count(struct pmutap_tally *tally,
					       enum pmutap_outcome outcome, u64 nr)
{
	tally->outcomes[outcome] += nr;
}

/* Every trigger has one outcome. */
static inline u64 pmutap_tally_triggers(const struct pmutap_tally *tally)
{
	u64 triggers = 0;

	for (unsigned int i = 0; i < PMUTAP_NR_OUTCOMES; i++)
		triggers += tally->outcomes[i];
	return triggers;
}

/* What PERF_FORMAT_LOST reports. */
static inline u64 pmutap_tally_lost(const struct pmutap_tally *tally)
{
	return READ_ONCE(tally->outcomes[PMUTAP_LOST_FULL]) +
	       READ_ONCE(tally->outcomes[PMUTAP_LOST_PAUSED]) + READ_ONCE(tally->records_lost);
}

void pmutap_tally_add(struct pmutap_tally *sum, const struct pmutap_tally *tally);

/* Two 32-bit fields in the order that they have in memory. */
static __always_inline u64 pmutap_pair(u32 first, u32 second)
{
	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
		return (u64)first << 32 | second;
	return (u64)second << 32 | first;
}

static __always_inline u64 pmutap_encoder_time(const struct pmutap_encoder *encoder)
{
	return unlikely(encoder->clock) ? encoder->clock() : local_clock();
}

u64 pmutap_ids_in(struct pid_namespace *ns, struct task_struct *task);

/* The pid and tid of @task as the event's opener sees them, in one word. */
static __always_inline u64 pmutap_encoder_ids(const struct pmutap_encoder *encoder,
					      struct task_struct *task)
{
	if (unlikely(encoder->pid_ns))
		return pmutap_ids_in(encoder->pid_ns, task);
	return pmutap_pair(task->tgid, task->pid);
}

#define PMUTAP_MAX_SAMPLE_ID	(6 * sizeof(u64))

u64 *pmutap_put_sample_id(u64 *p, const struct pmutap_encoder *encoder,
			  const struct pmutap_tally *tally, struct task_struct *task);

DECLARE_PER_CPU(u64 *, pmutap_scratch);

/* Fills in the header at @record, and returns the record's size. */
static __always_inline size_t pmutap_record_seal(u64 *record, const u64 *end, u32 type, u16 misc)
{
	size_t size = (end - record) * sizeof(u64);

	/* struct perf_event_header, in one store. */
	*record = pmutap_pair(type, IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) ? misc << 16 | size :
									 size << 16 | misc);
	return size;
}

enum pmutap_outcome pmutap_record_copy(struct pmutap_encoder *encoder, struct pmutap_ring *ring,
				       const struct pmutap_tally *tally, size_t size);
void pmutap_record_wake(struct pmutap_encoder *encoder, struct pmutap_ring *ring);

/*
 * Gives the reader the record of @size bytes that was built in @window, or in the
 * scratch buffer if that is NULL.
 */
static __always_inline enum pmutap_outcome
pmutap_record_commit(struct pmutap_encoder *encoder, struct pmutap_ring *ring,
		     const struct pmutap_tally *tally, const void *window, size_t size)
{
	if (unlikely(!window))
		return pmutap_record_copy(encoder, ring, tally, size);

	pmutap_ring_publish(ring, size);
	if (unlikely(pmutap_ring_past_watermark(ring)))
		pmutap_record_wake(encoder, ring);
	return PMUTAP_DELIVERED;
}

/* These allocate a CPU's scratch buffer and free all of them.  They may sleep. */
int pmutap_record_prepare_cpu(unsigned int cpu);
void pmutap_record_exit(void);

#endif /* PMUTAP_ENCODE_RECORD_H */
