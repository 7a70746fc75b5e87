// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/cursor.h"
#include "unwind/table.h"

/* Raise the digit whenever a file would get another table, so that cached ones are built again. */
#define TABLE_MAGIC	"pmutbl2"

struct table_header {
	char magic[sizeof(TABLE_MAGIC)];
	__u32 nr_rows, nr_rules;
};

void table_pack(const struct pmutap_rows *rows, struct bytes *out)
{
	struct table_header header = { TABLE_MAGIC, rows->nr_rows, rows->nr_rules };

	bytes_add(out, &header, sizeof(header));
	bytes_add(out, rows->rules, rows->nr_rules * sizeof(*rows->rules));
	bytes_add(out, rows->offsets, rows->nr_rows * sizeof(*rows->offsets));
	bytes_add(out, rows->choices, rows->nr_rows * sizeof(*rows->choices));
}

bool table_unpack(struct pmutap_rows *rows, const void *block, size_t size)
{
	struct cursor in = { block, size };
	struct table_header header;

	cursor_copy(&in, &header, sizeof(header));
	rows->nr_rows = header.nr_rows;
	rows->nr_rules = header.nr_rules;
	rows->rules = cursor_take(&in, rows->nr_rules, sizeof(*rows->rules));
	rows->offsets = cursor_take(&in, rows->nr_rows, sizeof(*rows->offsets));
	rows->choices = cursor_take(&in, rows->nr_rows, sizeof(*rows->choices));
	return !in.overrun && !in.left && !memcmp(header.magic, TABLE_MAGIC, sizeof(header.magic));
}
