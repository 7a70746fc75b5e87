/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing PERF_RECORD_SAMPLE.  The rules at the top of record.h apply. */
#ifndef PMUTAP_ENCODE_SAMPLE_H
#define PMUTAP_ENCODE_SAMPLE_H

#include "encode/record.h"
#include "unwind/user_stack.h"

/* The fields up to PERF_SAMPLE_PERIOD, each one word. */
#define PMUTAP_SAMPLE_HEAD	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
				 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | \
				 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

/* What perf record asks for unless told otherwise. */
#define PMUTAP_SAMPLE_USUAL	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)

#define PMUTAP_SAMPLE_TAIL	(PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | \
				 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | \
				 PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | \
				 PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_CGROUP)

/*
 * Returned in place of an outcome.  Nothing was written, because part of the user stack
 * is not in memory and the event asks for that to be read in first.
 */
#define PMUTAP_NEEDS_STACK	PMUTAP_NR_OUTCOMES

/**
 * struct pmutap_echo - a sample that is kept, to be written again at another time
 * @id: the event that wrote it, or zero while there is none
 * @size: its bytes
 * @room: the bytes at @record
 * @record: the whole of it
 */
struct pmutap_echo {
	u64 id;
	u32 size;
	u32 room;
	u64 *record;
};

/**
 * struct pmutap_sample_extra - what a sample needs beyond the current task and its registers
 * @task: the sampled task.  Without @snapshot it must be current, or have no user side.
 * @cpu: PERF_SAMPLE_CPU
 * @misc: PERF_RECORD_MISC_* beside the mode
 * @addr: PERF_SAMPLE_ADDR
 * @raw: PERF_SAMPLE_RAW
 * @raw_size: bytes at @raw, at most PERF_MAX_TRACE_SIZE
 * @weight: PERF_SAMPLE_WEIGHT
 * @values: PERF_SAMPLE_READ
 * @nr_values: words at @values
 * @kernel: the kernel call chain, or NULL to walk it now
 * @nr_kernel: entries at @kernel
 * @snapshot: the user side, or NULL to read it now
 * @echo: where to keep the sample, if it fits and its stack is whole; or NULL
 * @kernel_only: leave out the user side
 */
struct pmutap_sample_extra {
	struct task_struct *task;
	unsigned int cpu;
	u16 misc;
	u64 addr;
	const void *raw;
	u32 raw_size;
	u64 weight;
	const u64 *values;
	unsigned int nr_values;
	const u64 *kernel;
	unsigned int nr_kernel;
	struct pmutap_snapshot *snapshot;
	struct pmutap_echo *echo;
	bool kernel_only;
};

/* For open: sets all of @encoder but its id, clock, namespace, output and walker. */
void pmutap_encoder_init(struct pmutap_encoder *encoder, const struct pmutap_attr *attr,
			 const struct pmutap_options *options);

/* A sample that is built, but for its header. */
struct pmutap_built {
	u64 *end;	/* NULL for PMUTAP_NEEDS_STACK */
	u32 type;
	u16 misc;
	bool cut;
};

/* Writes the fields of PMUTAP_SAMPLE_TAIL. */
struct pmutap_built pmutap_sample_put_tail(u64 *p, u64 *record, const struct pmutap_encoder *encoder,
					   struct pmutap_tally *tally, struct pt_regs *regs,
					   const struct pmutap_sample_extra *extra);

/* @type is the encoder's, @ids are the pid and tid, and @time is by the event's clock. */
static __always_inline u64 *pmutap_sample_put_head(u64 *p, u64 type, const struct pmutap_encoder *encoder,
						   const struct pmutap_tally *tally,
						   struct pt_regs *regs, u64 ids, u64 time, u64 period,
						   const struct pmutap_sample_extra *extra)
{
	if (type & PERF_SAMPLE_IDENTIFIER)
		*p++ = encoder->id;
	if (likely(type & PERF_SAMPLE_IP))
		*p++ = instruction_pointer(regs);
	if (likely(type & PERF_SAMPLE_TID))
		*p++ = ids;
	if (likely(type & PERF_SAMPLE_TIME))
		*p++ = time;
	if (type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)) {
		if (type & PERF_SAMPLE_ADDR)
			*p++ = extra ? extra->addr : 0;
		if (type & PERF_SAMPLE_ID)
			*p++ = encoder->id;
		if (type & PERF_SAMPLE_STREAM_ID)
			*p++ = tally->stream_id;
		if (type & PERF_SAMPLE_CPU)
			*p++ = pmutap_pair(extra ? extra->cpu : raw_smp_processor_id(), 0);
	}
	if (likely(type & PERF_SAMPLE_PERIOD))
		*p++ = period;
	return p;
}

static __always_inline enum pmutap_outcome
pmutap_sample_commit(struct pmutap_encoder *encoder, struct pmutap_ring *ring,
		     const struct pmutap_tally *tally, const void *window, size_t size)
{
	enum pmutap_outcome outcome = pmutap_record_commit(encoder, ring, tally, window, size);

	if (unlikely(encoder->wakeup_events) && outcome == PMUTAP_DELIVERED &&
	    ++ring->samples >= encoder->wakeup_events) {
		ring->samples = 0;
		pmutap_output_wake(&encoder->output, ring);
	}
	return outcome;
}

void pmutap_echo_keep(struct pmutap_echo *echo, const struct pmutap_encoder *encoder,
		      const u64 *record, size_t size);
/* Writes again what this encoder's event has kept.  @now is by local_clock(). */
enum pmutap_outcome pmutap_echo_write(const struct pmutap_echo *echo, struct pmutap_encoder *encoder,
				      const struct pmutap_tally *tally, u64 period, u64 now);

/*
 * Inline, so that the interrupt's path, which passes no @extra, gets a copy
 * without those tests.  Only that path is ever told PMUTAP_NEEDS_STACK.
 */
static __always_inline enum pmutap_outcome
__pmutap_sample_write(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
		      struct pt_regs *regs, u64 period, u64 now,
		      const struct pmutap_sample_extra *extra)
{
	struct pmutap_ring *ring = pmutap_output_ring(&encoder->output);
	struct pmutap_echo *echo = extra ? extra->echo : NULL;
	struct pmutap_built built = { .type = PERF_RECORD_SAMPLE };
	u64 *window, *record;
	size_t size = encoder->max_sample;

	if (unlikely(!ring))
		return PMUTAP_LOST_NO_RING;

	if (extra)
		size += extra->nr_values * sizeof(u64) + round_up(extra->raw_size, sizeof(u64));
	/* The reader can change what lies in the ring, so nothing is kept from there. */
	window = echo ? NULL : pmutap_ring_window(ring, size);
	record = likely(window) ? window : raw_cpu_read(pmutap_scratch);

	built.end = pmutap_sample_put_head(record + 1, encoder->sample_type, encoder, tally, regs,
					   pmutap_encoder_ids(encoder, extra ? extra->task : current),
					   unlikely(encoder->clock) ? encoder->clock() : now, period, extra);
	if (encoder->sample_type & PMUTAP_SAMPLE_TAIL) {
		built = pmutap_sample_put_tail(built.end, record, encoder, tally, regs, extra);
		if (unlikely(!built.end))
			return PMUTAP_NEEDS_STACK;
	}
	size = pmutap_record_seal(record, built.end, built.type, built.misc |
				  (extra ? extra->misc : 0) |
				  (user_mode(regs) ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL));
	if (echo && !built.cut)
		pmutap_echo_keep(echo, encoder, record, size);
	return pmutap_sample_commit(encoder, ring, tally, window, size);
}

#define PMUTAP_MAX_PLAIN_SAMPLE	((1 + HWEIGHT32(PMUTAP_SAMPLE_HEAD)) * sizeof(u64))

/* Whether its samples are plain: no more than the head, and that without a call. */
static inline bool pmutap_encoder_is_plain(const struct pmutap_encoder *encoder)
{
	return !(encoder->sample_type & PMUTAP_SAMPLE_TAIL) && !encoder->pid_ns && !encoder->clock &&
	       !encoder->wakeup_events;
}

/* Writes a plain sample of user mode, after pmutap_ring_fits_quietly() has said yes. */
static __always_inline void pmutap_sample_write_plain(const struct pmutap_encoder *encoder,
						      struct pmutap_ring *ring,
						      const struct pmutap_tally *tally,
						      struct pt_regs *regs, u64 period, u64 now)
{
	u64 written = ring->written, *record = pmutap_ring_next(ring);
	u64 ids = pmutap_pair(current->tgid, current->pid), *end;

	/* With a constant, no field is tested. */
	if (likely(encoder->sample_type == PMUTAP_SAMPLE_USUAL))
		end = pmutap_sample_put_head(record + 1, PMUTAP_SAMPLE_USUAL, encoder, tally, regs, ids,
					     now, period, NULL);
	else
		end = pmutap_sample_put_head(record + 1, encoder->sample_type, encoder, tally, regs, ids,
					     now, period, NULL);
	pmutap_ring_publish_to(ring, written + pmutap_record_seal(record, end, PERF_RECORD_SAMPLE,
								  PERF_RECORD_MISC_USER));
}

/* @now is the sample's time, by local_clock(). */
enum pmutap_outcome pmutap_sample_write(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
					struct pt_regs *regs, u64 period, u64 now,
					const struct pmutap_sample_extra *extra);

#endif /* PMUTAP_ENCODE_SAMPLE_H */
