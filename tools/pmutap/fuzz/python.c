// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module's walker of Python frames on any memory, by a known layout or by any other; and the
 * recorder's reading of whatever that finds.  The memory is the input, repeated, so that most
 * addresses can be read and pointers form circles.
 */
#include <assert.h>
#include <pmutap/python.h>
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "perfdata/record.h"
#include "python/build.h"
#include "python/code.h"
#include "python/translator.h"
#include "util/alloc.h"

#define ROOM		32
/* Addresses from here on fault. */
#define MEMORY_END	(1ULL << 47)
/* A search and a walk are each bounded, whatever they meet. */
#define MAX_READS	(8 * PMUTAP_PYTHON_MAX_THREADS)

struct memory {
	struct cursor bytes;
	struct pmutap_python_walk walk;
	struct translator translator;
	size_t reads;
};

static bool copy_bytes(void *thread, void *to, __u64 address, __u32 size)
{
	const struct cursor *bytes = &((struct memory *)thread)->bytes;

	for (__u32 i = 0; i < size && address < MEMORY_END; i++)
		((char *)to)[i] = bytes->at[(address + i) % bytes->left];
	return address < MEMORY_END;
}

static bool read_word(void *thread, __u64 address, __u64 *word)
{
	assert(((struct memory *)thread)->reads++ < MAX_READS);
	return copy_bytes(thread, word, address, sizeof(*word));
}

static void meet_code(void *thread, __u64 id, __u64 address)
{
	static const struct pmutap_python_ops ops = { read_word, NULL, copy_bytes };
	struct pmutap_python_code *code = xmalloc(PMUTAP_PYTHON_MAX_CODE);
	struct memory *memory = thread;
	struct pmutap_python_walk walk = memory->walk;

	if (pmutap_python_describe(&walk, address, id, code, &ops)) {
		assert(code->total_size <= PMUTAP_PYTHON_MAX_CODE);
		assert(python_code_take(&(struct cursor){ (const char *)code, code->total_size }));
		translator_learn(&memory->translator, code, code->total_size);
	}
	free(code);
}

static void translate_walk(struct memory *memory)
{
	static const struct pmutap_python_ops ops = { read_word, meet_code };
	struct pmutap_python_stack stack = { .frame_size = sizeof(struct pmutap_python_frame), .size = sizeof(stack) };
	struct pmutap_python_frame *frames = xmalloc(ROOM * sizeof(*frames));
	struct bytes sample = {}, out = {};

	pmutap_python_walk(&memory->walk, frames, ROOM, &stack, &ops);
	assert(stack.nr_frames <= ROOM && memory->walk.faults <= PMUTAP_PYTHON_FAULTS);
	record_begin(&sample, PERF_RECORD_SAMPLE, PMUTAP_RECORD_MISC_PYTHON, NULL, sizeof(struct perf_event_header));
	bytes_add(&sample, frames, stack.nr_frames * sizeof(*frames));
	bytes_add(&sample, &stack, sizeof(stack));
	translate(&memory->translator, record_end(&sample, 0), &out);
	assert(out.size);
	free(out.data);
	free(sample.data);
	free(frames);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct memory memory = { { (const char *)data, size } };
	const struct pmutap_python_layout *listed = python_listed_layout(9 + cursor_u32(&memory.bytes) % 5);
	struct pmutap_python_layout layout;

	if (listed)
		layout = *listed;
	else
		cursor_copy(&memory.bytes, &layout, sizeof(layout));
	memory.walk = (struct pmutap_python_walk){ &layout, &memory, .max_steps = PMUTAP_PYTHON_MAX_THREADS };
	memory.walk.hint = cursor_u32(&memory.bytes);
	memory.walk.anchor = cursor_u32(&memory.bytes);
	memory.walk.thread_pointer = cursor_u32(&memory.bytes);
	if (!memory.bytes.left)
		return 0;
	translator_init(&memory.translator, -1, 1);
	translate_walk(&memory);
	translator_free(&memory.translator);
	return 0;
}
