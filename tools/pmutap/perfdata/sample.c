// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pmutap.h>

#include "perfdata/cursor.h"
#include "perfdata/format.h"
#include "perfdata/sample.h"
#include "util/macros.h"

/* PERF_SAMPLE_BRANCH_COUNTERS, which older headers lack. */
#define BRANCH_COUNTERS		(1U << 19)

#define SAMPLE_ID_FIELDS	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
				 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define TOTAL_TIMES	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static void parse_counts(struct sample *sample, uint64_t format, struct cursor *in)
{
	size_t times = __builtin_popcountll(format & TOTAL_TIMES);
	uint64_t count = 1;

	sample->id_offset = 1;
	if (format & PERF_FORMAT_GROUP) {
		count = cursor_u64(in);
		cursor_take(in, times, 8);
	} else {
		sample->id_offset += times;
	}
	sample->count_stride = sample->id_offset +
			       __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	sample->counts = cursor_take(in, count, sample->count_stride * 8);
	if ((format & PERF_FORMAT_ID) && (format & PERF_FORMAT_GROUP))
		sample->nr_counts = count;
}

static void parse_raw(struct sample *sample, struct cursor *in)
{
	sample->raw_size = cursor_u32(in);
	/* With its size, it fills whole words. */
	sample->raw = cursor_take(in, (sample->raw_size + 4 + 7) / 8 * 8 - 4, 1);
}

static void parse_chain(struct sample *sample, struct cursor *in)
{
	uint64_t length = cursor_u64(in);

	sample->chain = cursor_take(in, length, 8);
	if (!sample->chain)
		return;
	sample->deferred = length >= 2 && sample->chain[length - 2] == PERFDATA_CONTEXT_USER_DEFERRED;
	if (sample->deferred) {
		sample->cookie = sample->chain[length - 1];
		length -= 2;
	}
	sample->chain_length = length;
	/* Without PERF_SAMPLE_IP, the chain still starts there. */
	if (!sample->ip && length >= 2)
		sample->ip = sample->chain[1];
}

static void parse_branches(struct sample *sample, uint64_t type, struct cursor *in)
{
	uint64_t count = cursor_u64(in);

	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_u64(in);
	sample->calls = cursor_take(in, count, sizeof(*sample->calls));
	if (type & PERF_SAMPLE_BRANCH_CALL_STACK)
		sample->nr_calls = count;
	if (type & BRANCH_COUNTERS)
		cursor_take(in, count, 8);
}

static void parse_registers(struct sample *sample, uint64_t mask, struct cursor *in)
{
	uint64_t abi = cursor_u64(in);

	if (!abi)
		return;
	sample->registers = cursor_take(in, __builtin_popcountll(mask), 8);
	sample->register_mask = mask;
	sample->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
}

static void parse_stack(struct sample *sample, struct cursor *in)
{
	uint64_t room = cursor_u64(in);

	if (!room)
		return;
	sample->stack = cursor_take(in, room, 1);
	sample->stack_room = room;
	sample->stack_size = cursor_u64(in);
	if (sample->stack_size > room)
		in->overrun = true;
}

/* It comes after several fields that are of no use here. */
static void parse_cgroup(struct sample *sample, const struct perf_event_attr *attr, struct cursor *in)
{
	uint64_t type = attr->sample_type;

	cursor_take(in, __builtin_popcountll(type & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION)), 8);
	if (type & PERF_SAMPLE_REGS_INTR && cursor_u64(in))
		cursor_take(in, __builtin_popcountll(attr->sample_regs_intr), 8);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		cursor_u64(in);
	sample->cgroup = cursor_u64(in);
}

static void parse_sum(struct sample *sample, struct cursor in)
{
	struct perfdata_sum sum;

	if (in.left != sizeof(sum))
		return;
	cursor_copy(&in, &sum, sizeof(sum));
	if (sum.magic == PERFDATA_SUM_MAGIC) {
		sample->summed = sum.samples;
		sample->until = sum.until;
	}
}

static void parse_python(struct sample *sample, struct cursor in)
{
	struct perfdata_python python;

	if (in.left < sizeof(python) || (uintptr_t)in.at % sizeof(uint64_t))
		return;
	memcpy(&python, in.at + in.left - sizeof(python), sizeof(python));
	if (python.magic != PERFDATA_PYTHON_MAGIC ||
	    in.left != ALIGN((uint64_t)python.nr_frames * sizeof(uint32_t), sizeof(uint64_t)) + sizeof(python))
		return;
	sample->python = (const uint32_t *)in.at;
	sample->nr_python = python.nr_frames;
	sample->python_flags = python.flags;
}

static enum walk_method method_of(const struct perf_event_attr *attr)
{
	uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_STACK_USER)
		return WALK_DWARF;
	if ((type & PERF_SAMPLE_CALLCHAIN) && !attr->exclude_callchain_user)
		return WALK_FRAME_POINTERS;
	if ((type & PERF_SAMPLE_BRANCH_STACK) &&
	    (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		return WALK_BRANCHES;
	return WALK_NONE;
}

static void parse_fixed_fields(struct sample *sample, uint64_t type, struct cursor *in)
{
	if (type & PERF_SAMPLE_IDENTIFIER)
		cursor_u64(in);
	if (type & PERF_SAMPLE_IP)
		sample->ip = cursor_u64(in);
	if (type & PERF_SAMPLE_TID) {
		sample->pid = cursor_u32(in);
		sample->tid = cursor_u32(in);
	}
	if (type & PERF_SAMPLE_TIME)
		sample->time = cursor_u64(in);
	if (type & PERF_SAMPLE_ADDR)
		sample->address = cursor_u64(in);
	cursor_take(in, __builtin_popcountll(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)), 8);
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = cursor_u32(in);
		cursor_u32(in);
	}
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = cursor_u64(in);
}

bool sample_parse(struct sample *sample, const struct perf_event_attr *attr,
		  const struct perf_event_header *record)
{
	struct cursor in = { (const char *)(record + 1), record->size - sizeof(*record), false };
	uint64_t type = attr->sample_type;

	*sample = (struct sample){
		.mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK,
		.is_note = record->misc & PMUTAP_RECORD_MISC_NOTE && type & PERF_SAMPLE_RAW,
		.pid = -1, .tid = -1, .cpu = -1,
		.method = method_of(attr),
	};
	parse_fixed_fields(sample, type, &in);
	if (type & PERF_SAMPLE_READ)
		parse_counts(sample, attr->read_format, &in);
	if (type & PERF_SAMPLE_CALLCHAIN)
		parse_chain(sample, &in);
	if (type & PERF_SAMPLE_RAW)
		parse_raw(sample, &in);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		parse_branches(sample, attr->branch_sample_type, &in);
	if (type & PERF_SAMPLE_REGS_USER)
		parse_registers(sample, attr->sample_regs_user, &in);
	if (type & PERF_SAMPLE_STACK_USER)
		parse_stack(sample, &in);
	if (type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
		sample->weight = cursor_u64(&in);
	if (type & PERF_SAMPLE_CGROUP)
		parse_cgroup(sample, attr, &in);
	parse_sum(sample, in);
	parse_python(sample, in);
	return !in.overrun;
}

bool sample_parse_id(struct sample *sample, const struct perf_event_attr *attr,
		     const struct perf_event_header *record)
{
	uint64_t type = attr->sample_id_all ? attr->sample_type & SAMPLE_ID_FIELDS : 0;
	size_t size = __builtin_popcountll(type) * sizeof(uint64_t);
	struct cursor in = { (const char *)record + record->size - size, size, false };

	*sample = (struct sample){ .pid = -1, .tid = -1, .cpu = -1 };
	if (size > record->size - sizeof(*record))
		return false;
	/* They are in the order of a sample's, but that the identifier comes last. */
	parse_fixed_fields(sample, type & ~PERF_SAMPLE_IDENTIFIER, &in);
	return true;
}

bool sample_raw_struct(const struct sample *sample, void *to, size_t size, size_t least)
{
	uint32_t stated;

	if (sample->raw_size < least)
		return false;
	memcpy(&stated, sample->raw, sizeof(stated));
	memset(to, 0, size);
	size = min(size, sample->raw_size);
	memcpy(to, sample->raw, min(size, stated));
	return stated >= least;
}

size_t sample_chain_depth(const struct sample *sample, size_t *user)
{
	uint64_t context = 0;
	size_t depth = 0;

	*user = 0;
	for (size_t i = 0; i < sample->chain_length; i++) {
		if (sample->chain[i] >= PERF_CONTEXT_MAX) {
			context = sample->chain[i];
			continue;
		}
		depth++;
		*user += context == PERF_CONTEXT_USER;
	}
	return depth;
}

uint64_t sample_register(const struct sample *sample, unsigned int number)
{
	uint64_t bit = 1ULL << number;

	if (!(sample->register_mask & bit))
		return 0;
	return sample->registers[__builtin_popcountll(sample->register_mask & (bit - 1))];
}
