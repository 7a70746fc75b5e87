// SPDX-License-Identifier: GPL-2.0-only
/* Read any bytes as a JIT map and as kallsyms, the two lists of symbols that are text. */
#include <assert.h>

#include "fuzz/fuzz.h"
#include "symbols/jit_map.h"
#include "symbols/kallsyms.h"

static FILE *open_bytes(const uint8_t *data, size_t size)
{
	FILE *file = fmemopen((void *)data, size, "r");

	assert(file);
	return file;
}

static void read_jit_map(struct jit_map *map, const uint8_t *data, size_t size)
{
	FILE *file = open_bytes(data, size);

	jit_map_read(map, file);
	fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jit_map whole = {}, growing = {};
	FILE *file = open_bytes(data, size);
	struct kallsyms kallsyms;
	const char *module;

	kallsyms_read(&kallsyms, file, "_text");
	read_jit_map(&whole, data, size);
	/* A map that was read while it was being written must end up the same. */
	read_jit_map(&growing, data, size / 2);
	read_jit_map(&growing, data, size);
	assert(whole.first_bad_line == growing.first_bad_line);
	for (uint64_t address = 1; address; address <<= 1) {
		assert(jit_map_find(&whole, address) == jit_map_find(&growing, address));
		kallsyms_find(&kallsyms, address, &module);
	}

	kallsyms_free(&kallsyms);
	jit_map_free(&growing);
	jit_map_free(&whole);
	fclose(file);
	intern_clear();
	return 0;
}
