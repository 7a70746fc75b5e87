// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "perfdata/record.h"
#include "tables/partial.h"

#define WORD	sizeof(__u64)

void partial_finished_attr(struct perf_event_attr *attr)
{
	attr->sample_type &= ~(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr->sample_regs_user = 0;
	attr->sample_stack_user = 0;
}

static size_t offset_in(const struct partial *partial, const void *field)
{
	return (const char *)field - (const char *)partial->record;
}

/* Its chain ends with the frame that has the copy, and the mark of a cut. */
static bool parse_modules(struct partial *partial, const struct sample *sample)
{
	const char *end = (const char *)partial->record + partial->record->size;
	struct pmutap_stack_copy *frame = &partial->stack.frame;
	size_t left = partial->record->size - partial->rest;
	__u32 size;

	memcpy(&size, end - sizeof(size), sizeof(size));
	if (sample->chain_length < 2 || size < sizeof(*frame) || size > left)
		return false;
	memcpy(frame, end - size, sizeof(*frame));
	if (frame->stack_size > left - size)
		return false;
	partial->stack.bytes = end - size - frame->stack_size;
	partial->stack.pc = sample->chain[sample->chain_length - 2];
	partial->chain_end -= WORD;
	partial->end = offset_in(partial, partial->stack.bytes);
	partial->depth--;
	partial->can_walk = true;
	return true;
}

/* Its user frames, by frame pointers, stay only if the copy is of no use.  Only a cgroup follows that. */
static void parse_perfs(struct partial *partial, const struct sample *sample, size_t user_frames)
{
	/* A kernel thread has only the registers' kind and the copy's size, both zero. */
	partial->end = sample->registers ? offset_in(partial, sample->registers) - WORD :
					   partial->record->size - partial->tail - 2 * WORD;
	partial->can_walk = copied_stack_of(&partial->stack, sample);
	if (!partial->can_walk)
		return;
	partial->pc = partial->stack.pc;
	partial->depth += 1 - user_frames;
	for (size_t i = sample->chain_length; i--;)
		if (sample->chain[i] == PERF_CONTEXT_USER)
			partial->chain_end = offset_in(partial, &sample->chain[i]);
}

bool partial_parse(struct partial *partial, const struct perf_event_attr *attr,
		   const struct perf_event_header *record)
{
	struct sample sample;
	size_t user_frames;

	if (!sample_parse(&sample, attr, record) || !sample.chain)
		return false;
	*partial = (struct partial){ sample.pid, sample.tid, sample.time, .record = record };
	partial->depth = sample_chain_depth(&sample, &user_frames);
	partial->chain = offset_in(partial, sample.chain - 1);
	partial->chain_end = offset_in(partial, sample.chain + sample.chain_length);
	partial->rest = partial->chain_end;
	if (record->type == PMUTAP_RECORD_PARTIAL_SAMPLE)
		return parse_modules(partial, &sample);
	partial->tail = attr->sample_type & PERF_SAMPLE_CGROUP ? WORD : 0;
	parse_perfs(partial, &sample, user_frames);
	return true;
}

void partial_finish(const struct partial *partial, const __u64 *frames, size_t nr, struct bytes *out)
{
	const char *from = (const char *)partial->record;
	size_t start = record_begin(out, PERF_RECORD_SAMPLE, partial->record->misc, from,
				    partial->chain_end);
	__u64 *length;

	if (partial->pc)
		bytes_add(out, (__u64[]){ PERF_CONTEXT_USER, partial->pc }, 2 * WORD);
	bytes_add(out, frames, nr * WORD);
	length = (__u64 *)(out->data + start + partial->chain);
	*length = (__u64 *)(out->data + out->size) - length - 1;
	bytes_add(out, from + partial->rest, partial->end - partial->rest);
	bytes_add(out, from + partial->record->size - partial->tail, partial->tail);
	record_end(out, start);
}
