// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "symbols/archive.h"
#include "unwind/sources.h"

static void add_member(struct draft *draft, int fd, const struct range *member)
{
	Elf *elf = archive_open(fd, member);
	struct bytes table = {};
	struct pmutap_rows rows;

	table_build(elf, &table);
	table_unpack(&rows, table.data, table.size);
	for (__u32 i = 0; i < rows.nr_rows; i++)
		draft_add_at(draft, LAYER_KNOWN, member->start + rows.offsets[i],
			     i + 1 < rows.nr_rows ? member->start + rows.offsets[i + 1] : member->end,
			     &rows.rules[rows.choices[i]]);
	free(table.data);
	elf_end(elf);
}

void table_build_for_archive(int fd, struct bytes *out)
{
	struct range_table members = {};
	struct draft draft;

	draft_init(&draft, NULL);
	archive_list(fd, &members);
	for (size_t i = 0; i < members.count; i++)
		add_member(&draft, fd, &members.ranges[i]);
	range_table_free(&members);
	draft_finish(&draft, out);
}
