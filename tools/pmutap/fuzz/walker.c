// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module's checker and walker, on any table, registers and stack.  Each part has an
 * allocation of exactly its size, so the sanitizer sees every read beyond it.
 */
#include <assert.h>
#include <pmutap/rows.h>
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "perfdata/cursor.h"
#include "unwind/copy_walk.h"
#include "util/alloc.h"

#define MAX_DEPTH	64

static void *take_array(struct cursor *in, size_t count, size_t size)
{
	void *array = xmalloc(count * size ?: 1);

	cursor_copy(in, array, count * size);
	return array;
}

/* Addresses that have one bit set stand for code whose table is missing. */
static const struct pmutap_rule *find_rule(void *rows, uint64_t pc)
{
	return pc & 1ULL << 40 ? NULL : pmutap_rows_find(rows, (uint32_t)pc);
}

static void walk(const struct pmutap_rows *rows, struct cursor *in)
{
	__u64 *frames = xmalloc(MAX_DEPTH * sizeof(*frames));
	struct pmutap_walk walk = { frames, frames + MAX_DEPTH };
	struct copied_stack stack = { .pc = cursor_u64(in) };

	cursor_copy(in, &stack.frame, sizeof(stack.frame));
	stack.frame.stack_size = in->left;
	stack.bytes = take_array(in, in->left, 1);
	copy_walk(&stack, find_rule, (void *)rows, &walk);

	assert(walk.cut < PMUTAP_NR_CUTS && (walk.cut != PMUTAP_CUT_DEPTH || walk.next == walk.end));
	/* No stack may forge a context marker, the mark of a cut, or a frame in the kernel. */
	while (walk.next > frames)
		assert(*--walk.next <= INT64_MAX);
	free((void *)stack.bytes);
	free(frames);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor in = { (const char *)data, size };
	uint32_t counts = cursor_u32(&in);
	struct pmutap_rows rows = { counts % 16, counts / 256 % 16 };

	rows.rules = take_array(&in, rows.nr_rules, sizeof(*rows.rules));
	rows.offsets = take_array(&in, rows.nr_rows, sizeof(*rows.offsets));
	rows.choices = take_array(&in, rows.nr_rows, sizeof(*rows.choices));
	if (pmutap_rows_valid(&rows))
		walk(&rows, &in);
	free((void *)rows.rules);
	free((void *)rows.offsets);
	free((void *)rows.choices);
	return 0;
}
