// SPDX-License-Identifier: GPL-2.0-only
/* Read any bytes as a JIT map, as a jitdump file and as kallsyms. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "symbols/jit_dump.h"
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

static void check_name(const struct jit_code *code, void *name)
{
	assert(!strncmp(code->name, name, 100));
}

/* Whatever is found must fit a record, and be read back from it. */
static void keep_code(const struct jit_code *code, void *unused)
{
	struct bytes record = {};

	jit_code_write(code, 1, 1, &record);
	assert(record.size <= UINT16_MAX && jit_code_read((void *)record.data, check_name, (void *)code->name));
	free(record.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jit_map whole = {}, growing = {};
	FILE *file = open_bytes(data, size);
	struct kallsyms kallsyms;
	struct jit_dump dump = {};
	const char *module;

	kallsyms_read(&kallsyms, file, "_text");
	jit_dump_read(&dump, file, keep_code, NULL);
	jit_dump_free(&dump);
	read_jit_map(&whole, data, size);
	/* A map that was read while it was being written must end up the same. */
	read_jit_map(&growing, data, size / 2);
	read_jit_map(&growing, data, size);
	assert(whole.place.first_bad_line == growing.place.first_bad_line);
	for (uint64_t address = 1; address; address <<= 1) {
		assert(jit_map_find(&whole, address) == jit_map_find(&growing, address));
		kallsyms_find(&kallsyms, address, &module, &(uint64_t){ 0 });
	}

	kallsyms_free(&kallsyms);
	jit_map_free(&growing);
	jit_map_free(&whole);
	fclose(file);
	intern_clear();
	return 0;
}
