// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "perfdata/cursor.h"
#include "perfdata/record.h"
#include "symbols/jit_code.h"
#include "util/alloc.h"

#define MAX_NAME	4096
#define MAX_RECORD	(60 << 10)

static void add_string(struct bytes *out, const char *text)
{
	bytes_add(out, text, strnlen(text, MAX_NAME));
	bytes_add(out, NULL, 1);
}

void jit_code_write(const struct jit_code *code, __u32 pid, __u64 event_id, struct bytes *out)
{
	struct perfdata_code head = {
		.type = PERFDATA_UPDATE_CODE, .id = event_id, .pid = pid,
		.time = code->time, .start = code->start, .size = code->size,
	};
	size_t start = record_begin(out, PERFDATA_RECORD_EVENT_UPDATE, 0, &head, sizeof(head));
	const char *file = "";
	uint32_t count;

	add_string(out, code->name);
	for (count = 0; count < code->nr_lines; count++) {
		const struct jit_line *line = &code->lines[count];
		bool fits = out->size - start < MAX_RECORD - MAX_NAME;

		bytes_add_u32(out, line->offset);
		bytes_add_u32(out, fits ? line->line : 0);
		add_string(out, strcmp(line->file, file) ? line->file : "");
		file = line->file;
		if (!fits) {
			count++;
			break;
		}
	}
	((struct perfdata_code *)record_end(out, start))->nr_lines = count;
}

bool jit_code_read(const struct perf_event_header *record, jit_code_fn *fn, void *context)
{
	struct cursor in = { (const char *)record, record->size };
	const struct perfdata_code *head = cursor_take(&in, 1, sizeof(*head));
	const char *name = cursor_next_string(&in), *file = "";
	struct jit_line *lines;

	if (in.overrun || head->nr_lines > in.left)
		return false;
	lines = xcalloc(head->nr_lines + 1, sizeof(*lines));
	for (uint32_t i = 0; i < head->nr_lines; i++) {
		lines[i].offset = cursor_u32(&in);
		lines[i].line = cursor_u32(&in);
		lines[i].file = cursor_next_string(&in);
		if (lines[i].file && *lines[i].file)
			file = lines[i].file;
		lines[i].file = file;
	}
	if (!in.overrun)
		fn(&(struct jit_code){ head->time, head->start, head->size, name, lines, head->nr_lines }, context);
	free(lines);
	return !in.overrun;
}
