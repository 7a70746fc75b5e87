// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "profile/place.h"
#include "util/text.h"

static const char * const system_libraries[] = {
	"libc.so", "libc-2.", "libpthread", "librt.so", "libstdc++", "libc++", "ld-linux", "ld-musl",
	"[vdso", NULL
};

static const char * const scheduler[] = {
	"__switch_to", "__schedule", "schedule", "io_schedule", "preempt_schedule", "__cond_resched", NULL
};

static int merit(const struct frame *frame)
{
	const struct dso *dso = frame->dso;

	if (dso->kind == DSO_LABEL || dso->kind == DSO_UNMAPPED)
		return 0;
	if (dso_in_kernel(dso))
		return has_prefix(frame->name, scheduler) ? 1 : 2;
	return has_prefix(basename(dso->name), system_libraries) ? 3 : 4;
}

size_t place_in_program(const struct frame_list *stack)
{
	size_t best = 0;

	for (size_t i = 1; i < stack->count && merit(stack->frames[best]) < 4; i++)
		if (merit(stack->frames[i]) > merit(stack->frames[best]))
			best = i;
	return best;
}
