// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "symbols/demangle.h"
#include "symbols/frame.h"
#include "util/alloc.h"

static const char *display_name(const struct dso *dso, const char *symbol)
{
	return symbol_display_name(symbol, !dso->set->options.mangled);
}

static void name_from_image(struct frame *frame, uint64_t address)
{
	struct image *image = dso_image(frame->dso, &address);
	const struct range *function = image ? image_function(image, address) : NULL;

	if (!function)
		return;
	/* The address keeps a stripped function's samples together, and finds it in objdump. */
	frame->unknown = !function->name;
	if (frame->unknown) {
		frame->function = intern_printf("%s+0x%" PRIx64, frame->dso->name, function->start);
		return;
	}
	frame->symbol = intern(function->name);
	frame->function = display_name(frame->dso, frame->symbol);
	if (frame->dso->kind == DSO_FILE)
		frame->code = function;
}

static const char *listed_name(struct dso *dso, uint64_t address)
{
	switch (dso->kind) {
	case DSO_JIT:
		return dso_jit_function(dso, address);
	case DSO_KERNEL:
		return dso->set->options.vmlinux ? NULL :
		       kernel_function(&dso->set->kernel, NULL, address);
	case DSO_MODULE:
		dso->module.id = dso->file.id;
		return kernel_function(&dso->set->kernel, &dso->module, address);
	case DSO_KERNEL_SYMBOL:
	case DSO_LABEL:
		return dso->file.path;
	default:
		return NULL;
	}
}

static struct frame outermost_frame(struct dso *dso, uint64_t address)
{
	const char *name = listed_name(dso, address);
	struct frame frame = { .dso = dso };

	if (name)
		frame.function = intern(name);
	else
		name_from_image(&frame, address);
	if (!frame.function) {
		frame.function = *dso->name == '[' ? dso->name : intern_printf("[%s]", dso->name);
		frame.unknown = true;
	}
	return frame;
}

size_t frames_at(struct dso *dso, uint64_t address, struct frame **frames)
{
	const struct symbol_options *options = &dso->set->options;
	struct source_position positions[MAX_INLINE_DEPTH + 1];
	struct frame outermost = outermost_frame(dso, address);
	struct image *image = options->inlines || options->lines ? dso_image(dso, &address) : NULL;
	size_t count = image ? image_sources(image, address, positions) : 1;

	if (image)
		outermost.start_line = positions[count - 1].start_line;
	/* The first position is the instruction's own line, whichever function it is shown in. */
	if (!options->inlines)
		count = 1;
	*frames = xcalloc(count, sizeof(**frames));
	for (size_t i = 0; i < count; i++) {
		struct frame *frame = &(*frames)[i];

		*frame = outermost;
		if (i + 1 < count) {
			frame->symbol = intern(positions[i].function);
			frame->function = display_name(dso, frame->symbol);
			frame->code = NULL;
			frame->start_line = positions[i].start_line;
			frame->inlined = true;
			frame->unknown = false;
		}
		frame->name = frame->function;
		if (image && options->lines && positions[i].file) {
			frame->file = intern(positions[i].file);
			frame->line = positions[i].line;
		}
	}
	return count;
}
