// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pmutap.h>

#include "bpf/weighted.h"
#include "perfdata/format.h"
#include "util/clock.h"

#define ARM64_LINK_REGISTER	30

static void begin(struct weighted_record *record, __u32 type, __u16 misc)
{
	record->header = (struct perf_event_header){ type, misc, sizeof(record->header) };
}

static __u64 *next_word(struct weighted_record *record)
{
	return record->words + (record->header.size - sizeof(record->header)) / sizeof(__u64);
}

static void put(struct weighted_record *record, __u64 word)
{
	*next_word(record) = word;
	record->header.size += sizeof(word);
}

static void put_if(struct weighted_record *record, bool wanted, __u64 word)
{
	if (wanted)
		put(record, word);
}

static void put_frames(struct weighted_record *record, const struct weighted_format *format,
		       __u64 context, const __u64 *frames, unsigned int count)
{
	put_if(record, count, context);
	/* On the kernel's perf, the helper passes on markers of its own. */
	for (unsigned int i = 0; i < count; i++)
		put_if(record, frames[i] < PERF_CONTEXT_MAX, frames[i]);
	/* A walk by tables has its own mark. */
	put_if(record, format->mark_cut && count == format->depth &&
		       frames[count - 1] < PMUTAP_FRAME_CUT_COPY, PMUTAP_FRAME_CUT_DEPTH);
}

static void put_chain(struct weighted_record *record, const struct weighted_format *format,
		      const struct stack_tally *tally, const __u64 *frames)
{
	__u64 *length = next_word(record);

	put(record, 0);
	put_frames(record, format, PERF_CONTEXT_KERNEL, frames, tally->nr_kernel);
	put_frames(record, format, PERF_CONTEXT_USER, frames + tally->nr_kernel, tally->nr_user);
	*length = next_word(record) - length - 1;
}

/* Of the registers, only the link register is the same for all of a stack's samples. */
static void put_registers(struct weighted_record *record, __u64 mask, __u64 link)
{
	put(record, link ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE);
	for (unsigned int reg = 0; link && reg < 64; reg++)
		put_if(record, mask >> reg & 1, reg == ARM64_LINK_REGISTER ? link : 0);
}

/* These four have this order both in a sample and after other records. */
static void put_origin(struct weighted_record *record, const struct weighted_format *format,
		       const struct stack_key *key, __u64 time, __u32 cpu)
{
	__u64 fields = format->attr.sample_type;

	put_if(record, fields & PERF_SAMPLE_TID, (__u64)key->tid << 32 | key->pid);
	put_if(record, fields & PERF_SAMPLE_TIME, time);
	put_if(record, fields & PERF_SAMPLE_ID, format->id);
	put_if(record, fields & PERF_SAMPLE_CPU, cpu);
}

void weighted_sample(struct weighted_record *record, const struct weighted_format *format,
		     const struct stack_key *key, const struct stack_tally *tally,
		     const __u64 *frames)
{
	__u64 fields = format->attr.sample_type;

	begin(record, PERF_RECORD_SAMPLE,
	      tally->in_user ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL);
	put_if(record, fields & PERF_SAMPLE_IDENTIFIER, format->id);
	put_if(record, fields & PERF_SAMPLE_IP, tally->ip);
	put_origin(record, format, key, tally->time, tally->cpu);
	put(record, tally->period);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		put_chain(record, format, tally, frames);
	if (fields & PERF_SAMPLE_REGS_USER)
		put_registers(record, format->attr.sample_regs_user, tally->link);
	put(record, PERFDATA_SUM_MAGIC);
	put(record, tally->samples);
	put(record, format->until);
}

void weighted_loss(struct weighted_record *record, const struct weighted_format *format,
		   __u64 samples)
{
	begin(record, PERF_RECORD_LOST_SAMPLES, 0);
	put(record, samples);
	if (!format->attr.sample_id_all)
		return;

	put_origin(record, format, &(struct stack_key){}, now_ns(), 0);
	put_if(record, format->attr.sample_type & PERF_SAMPLE_IDENTIFIER, format->id);
}
