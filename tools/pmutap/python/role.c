// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "python/build.h"
#include "python/role.h"
#include "symbols/symtab.h"
#include "util/text.h"

/* With so many jumps into it, a function is a part of the loop.  A chance match gives one or two. */
#define LEAST_JUMPS	8

/*
 * On x86-64 the compiler moves the seldom used parts of the loop to a function of their own, which has
 * no name in a stripped file.  The loop's conditional jumps lead there.
 */
static const struct range *find_cold_part(struct image *image, const struct range *loop)
{
	const uint8_t *code = elf_bytes_at(image->elf, loop->start, loop->end - loop->start);
	struct dict jumps = DICT_OF(unsigned int);
	unsigned int most = LEAST_JUMPS - 1;
	const struct range *cold = NULL;

	for (uint64_t at = 0; code && elf_machine(image->elf) == EM_X86_64 && at + 6 <= loop->end - loop->start; at++) {
		const struct range *target;
		unsigned int *count;
		int32_t distance;

		if (code[at] != 0x0f || (code[at + 1] & 0xf0) != 0x80)
			continue;
		memcpy(&distance, code + at + 2, sizeof(distance));
		target = image_function(image, loop->start + at + 6 + distance);
		if (!target || target == loop || target->name)
			continue;
		count = dict_get(&jumps, &target, sizeof(target), NULL);
		if (++*count > most) {
			most = *count;
			cold = target;
		}
	}
	dict_clear(&jumps);
	return cold;
}

static void look_for_loop(struct dso *dso, struct image *image)
{
	uint64_t address = image ? symtab_value(image->elf, PYTHON_LOOP) : 0;

	dso->python.looked = true;
	dso->python.loop = address ? image_function(image, address) : NULL;
	if (dso->python.loop)
		dso->python.cold_part = find_cold_part(image, dso->python.loop);
}

static bool is_named_python(const struct dso *dso)
{
	const char *name = basename(dso->file.path);

	return starts_with(name, "python") || starts_with(name, "libpython");
}

enum python_role python_role(struct dso *dso, uint64_t address)
{
	struct image *image = dso->kind == DSO_FILE ? dso_image(dso, &address) : NULL;
	const struct range *function;

	if (dso->kind != DSO_FILE)
		return ROLE_NONE;
	if (!image)
		return is_named_python(dso) ? ROLE_INTERPRETER : ROLE_NONE;
	if (!dso->python.looked)
		look_for_loop(dso, image);
	if (!dso->python.loop)
		return ROLE_NONE;

	function = image_function(image, address);
	if (function && (function == dso->python.cold_part || starts_with(function->name ?: "", PYTHON_LOOP)))
		return ROLE_LOOP;
	/* A program that has the interpreter built in keeps its own functions. */
	return is_named_python(dso) || !function || !function->name ||
	       starts_with(function->name + (*function->name == '_'), "Py") ? ROLE_INTERPRETER : ROLE_NONE;
}
