// SPDX-License-Identifier: GPL-2.0-only
/* Build an unwind table from any bytes.  The module must accept whatever comes of it. */
#include <assert.h>
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "unwind/sources.h"
#include "unwind/stubs.h"
#include "util/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *image = memcpy(xmalloc(size + 1), data, size);
	struct bytes table = {};
	struct pmutap_rows rows;
	struct stub_frame frame;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_memory(image, size);
	table_build(elf, &table);
	assert(table_unpack(&rows, table.data, table.size));
	assert(rows.nr_rows && rows.nr_rules <= PMUTAP_MAX_RULES && pmutap_rows_valid(&rows));
	for (uint64_t address = 0x1000; elf && address < 0x1100; address += 0x1b)
		stub_frame_at(elf, address, &frame);

	elf_end(elf);
	free(table.data);
	free(image);
	return 0;
}
