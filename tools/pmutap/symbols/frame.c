// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/frame.h"
#include "symbols/signal_return.h"
#include "util/alloc.h"
#include "util/text.h"

static const char *display_name(const struct dso *dso, const char *symbol)
{
	return symbol_display_name(symbol, !dso->set->options.mangled);
}

static void name_from_image(struct frame *frame, uint64_t address)
{
	uint64_t offset = address;
	struct image *image = dso_image(frame->dso, &address);
	const struct range *function = image ? image_function(image, address) : NULL;

	if (image && frame->dso->kind == DSO_FILE && !(function && function->name))
		frame->function = signal_return_at(image->elf, offset);
	if (frame->function)
		frame->function = intern(frame->function);
	if (frame->function || !function)
		return;
	frame->offset = address - function->start;
	frame->has_offset = true;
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

static const char *listed_name(struct dso *dso, uint64_t address, uint64_t *offset)
{
	switch (dso->kind) {
	case DSO_JIT:
		return dso_jit_function(dso, address);
	case DSO_KERNEL:
		return dso->set->options.vmlinux ? NULL :
		       kernel_function(&dso->set->kernel, NULL, address, offset);
	case DSO_MODULE:
		dso->module.id = dso->file.id;
		return kernel_function(&dso->set->kernel, &dso->module, address, offset);
	case DSO_KERNEL_SYMBOL:
	case DSO_LABEL:
		return dso->file.path;
	default:
		return NULL;
	}
}

static struct frame outermost_frame(struct dso *dso, uint64_t address)
{
	struct frame frame = { .dso = dso, .address = address };
	const char *name = listed_name(dso, address, &frame.offset);

	frame.has_offset = name && (dso->kind == DSO_KERNEL || dso->kind == DSO_MODULE);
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

static struct frame generated_frame(struct dso *dso, uint64_t address, const struct jit_code *code)
{
	const struct jit_line *line = dso->set->options.lines ? jit_code_line(code, address) : NULL;

	return (struct frame){
		code->name, code->name, .file = line ? line->file : NULL, .dso = dso, .line = line ? line->line : 0,
		.address = address, .offset = address - code->start, .has_offset = true,
	};
}

/* The file's own name, or for a package's first file also its directory's. */
static const char *module_file(const char *path)
{
	const char *name = basename(path);

	if (name > path && starts_with(name, "__init__."))
		for (name--; name > path && name[-1] != '/';)
			name--;
	return name;
}

/* Python's names say nothing of their modules, so the file goes with them. */
static struct frame script_frame(struct dso *dso, uint64_t address)
{
	const struct script_line *line = dso_script_line(dso, address);
	const char *name = intern_printf("%s (%s)", line->function, module_file(dso->file.path));
	bool with_line = dso->set->options.lines;

	return (struct frame){
		name, name, line->function, .file = with_line ? dso->file.path : NULL, .dso = dso,
		.line = with_line ? line->line : 0, .start_line = line->first_line, .address = address,
	};
}

static size_t native_frames(struct dso *dso, uint64_t address, struct frame **frames)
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

size_t frames_at(struct dso *dso, uint64_t address, const struct jit_code *code, struct frame **frames)
{
	if (!code && dso->kind == DSO_JIT)
		code = dso_jit_code(dso, address);
	if (!code && dso->kind != DSO_SCRIPT)
		return native_frames(dso, address, frames);
	*frames = xmalloc(sizeof(**frames));
	**frames = code ? generated_frame(dso, address, code) : script_frame(dso, address);
	return 1;
}
