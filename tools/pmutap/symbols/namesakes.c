// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/namesakes.h"

/* Finds the keys that come with more than one value.  Keys are triples of pointers. */
struct census {
	const void *first;
	bool shared;
};

static struct census *count_in(struct dict *all, const void *a, const void *b, const void *c,
			       const void *value)
{
	const void *key[] = { a, b, c };
	struct census *census = dict_get(all, key, sizeof(key), NULL);

	census->first = census->first ?: value;
	census->shared |= value && census->first != value;
	return census;
}

static const char *signature_of(struct dict *known, const struct frame *frame)
{
	const char **signature;
	bool added;

	if (!frame->symbol || frame->dso->set->options.mangled || strncmp(frame->symbol, "_Z", 2))
		return NULL;
	signature = dict_get(known, &frame->symbol, sizeof(frame->symbol), &added);
	if (added)
		*signature = symbol_signature(frame->symbol);
	return *signature;
}

static void add_parameters(struct frame *const *frames, size_t count)
{
	struct dict signatures = DICT_OF(const char *), names = DICT_OF(struct census);

	for (size_t i = 0; i < count; i++) {
		const char *signature = signature_of(&signatures, frames[i]);

		if (signature)
			count_in(&names, frames[i]->name, NULL, NULL, signature);
	}
	for (size_t i = 0; i < count; i++) {
		const char *signature = signature_of(&signatures, frames[i]);
		bool shared = signature && count_in(&names, frames[i]->name, NULL, NULL, NULL)->shared;

		frames[i]->function = shared ? signature : frames[i]->name;
	}
	dict_clear(&signatures);
	dict_clear(&names);
}

/* Several stubs can lead to one function. */
static bool has_own_code(const struct frame *frame)
{
	return frame->code && !strstr(frame->symbol, PLT_SUFFIX);
}

static const char *with_unit(const struct frame *frame)
{
	const char *unit = image_unit(frame->dso->image, frame->code);

	return unit ? intern_printf("%s (%s)", frame->function, basename(unit)) : frame->function;
}

static const char *with_address(const struct frame *frame)
{
	return intern_printf("%s (%#" PRIx64 ")", frame->function, frame->code->start);
}

/*
 * A symbol that one file has at two addresses is qualified in every file, so that it has the
 * same name in two builds.
 */
static void qualify(struct frame *const *frames, size_t count,
		    const char *(*qualified)(const struct frame *frame))
{
	struct dict in_files = DICT_OF(struct census), shared = {};

	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = frames[i];
		const void *key[] = { frame->symbol, frame->function };

		if (has_own_code(frame) &&
		    count_in(&in_files, key[0], key[1], frame->dso, frame->code)->shared)
			dict_get(&shared, key, sizeof(key), NULL);
	}
	for (size_t i = 0; i < count; i++) {
		const void *key[] = { frames[i]->symbol, frames[i]->function };

		if (frames[i]->code && dict_find(&shared, key, sizeof(key)))
			frames[i]->function = qualified(frames[i]);
	}
	dict_clear(&in_files);
	dict_clear(&shared);
}

/* Two files can have one name, and before Python 3.11 a method's name lacks its class. */
static void qualify_scripts(struct frame *const *frames, size_t count)
{
	struct dict names = DICT_OF(struct census), places = {};

	for (size_t i = 0; i < count; i++) {
		const uintptr_t place[] = { (uintptr_t)frames[i]->dso, frames[i]->start_line };

		if (frames[i]->dso->kind == DSO_SCRIPT)
			count_in(&names, frames[i]->name, NULL, NULL, dict_get(&places, place, sizeof(place), NULL));
	}
	for (size_t i = 0; i < count; i++) {
		struct frame *frame = frames[i];

		if (frame->dso->kind == DSO_SCRIPT && count_in(&names, frame->name, NULL, NULL, NULL)->shared)
			frame->function = intern_printf("%s (%s:%u)", frame->symbol, frame->dso->name, frame->start_line);
	}
	dict_clear(&names);
	dict_clear(&places);
}

void tell_namesakes_apart(struct frame *const *frames, size_t count)
{
	add_parameters(frames, count);
	qualify(frames, count, with_unit);
	qualify(frames, count, with_address);
	qualify_scripts(frames, count);
}
