// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "perfdata/cursor.h"
#include "symbols/jit_dump.h"
#include "util/alloc.h"
#include "util/text.h"

#define MAGIC		0x4a695444
/* In the flags: the times are by a counter of the CPU's, and not by CLOCK_MONOTONIC. */
#define CPU_TIMES	1
/* Of a longer record the rest is skipped.  For a function that is its instructions. */
#define MAX_LOAD	8192
#define MAX_LINES	(4 << 20)
/* perf puts a function after an ELF header, so V8 and LLVM add that to the addresses of lines. */
#define LINE_BIAS	0x40
/* As the file of a line. */
#define SAME_FILE	"\xff"

/* Those of a pointer that need not be zero. */
#define POINTER_BYTES	6

enum { LOAD, MOVE, LINES };

struct dump_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

struct dump_record {
	uint32_t kind, size;
	uint64_t time;
};

struct dump_load {
	struct dump_record record;
	uint32_t pid, tid;
	uint64_t vma, start, size, index;
};

struct dump_move {
	struct dump_record record;
	uint32_t pid, tid;
	uint64_t vma, old_start, start, size, index;
};

/* The places in the file of a function's two records.  @lines is zero if it has none. */
struct logged {
	long load, lines;
};

bool is_jit_dump(const char *path)
{
	return !fnmatch("jit-[0-9]*.dump*", basename(path), 0);
}

/* The record at @place goes to @bytes.  False if it is not all there yet. */
static bool read_record(FILE *file, long place, struct dump_record *record, struct bytes *bytes)
{
	size_t size;

	if (fseek(file, place, SEEK_SET) || fread(record, sizeof(*record), 1, file) != 1)
		return false;
	size = min(max(record->size, sizeof(*record)), record->kind == LINES ? MAX_LINES : MAX_LOAD);
	bytes->size = 0;
	bytes_add(bytes, record, sizeof(*record));
	size -= sizeof(*record);
	return fread(bytes_add(bytes, NULL, size), 1, size, file) == size;
}

/* Returns how many there are in *@lines, which is to be freed. */
static size_t parse_lines(const struct bytes *record, uint64_t start, struct jit_line **lines)
{
	struct cursor in = { record->data, record->size };
	size_t count = 0, capacity = 0;
	uint64_t lowest = UINT64_MAX;
	const char *file = "";

	*lines = NULL;
	cursor_take(&in, 1, sizeof(struct dump_record));
	if (cursor_u64(&in) != start)
		return 0;
	for (uint64_t left = cursor_u64(&in); left; left--) {
		uint64_t offset = cursor_u64(&in) - start;
		uint32_t line = cursor_u64(&in);	/* and a discriminator */
		const char *name = cursor_next_string(&in);

		if (in.overrun)
			break;
		file = strcmp(name, SAME_FILE) ? name : file;
		*ARRAY_PUSH(*lines, count, capacity) = (struct jit_line){ offset, line, file };
		lowest = min(lowest, offset);
	}
	for (size_t i = 0; i < count && lowest >= LINE_BIAS; i++)
		(*lines)[i].offset -= LINE_BIAS;
	return count;
}

/* Node 20 can log a freed buffer as a line's file.  That mostly holds a pointer. */
static bool is_stray(const char *file)
{
	bool is_ascii = true;

	for (const char *at = file; *at; at++)
		is_ascii &= *at >= ' ' && *at <= '~';
	return strlen(file) <= POINTER_BYTES || (!is_ascii && !strchr(file, '/'));
}

/* A function's name ends with the right one, as in "JS:*f /srv/a.js:1:13".  Returns that, to be freed. */
static char *mend_files(const char *name, struct jit_line *lines, size_t count)
{
	const char *place = starts_with(name, "JS:") ? strchr(name, ' ') : NULL;
	char *file = place ? strdup(place + 1) : NULL;

	for (int i = 0; file && i < 2 && strrchr(file, ':'); i++)
		*strrchr(file, ':') = '\0';
	for (size_t i = 0; file && i < count; i++)
		if (is_stray(lines[i].file))
			lines[i].file = file;
	return file;
}

/* Announces the function that @logged describes, as being at @start from @time on. */
static void announce(FILE *file, struct logged logged, uint64_t start, uint64_t time, jit_code_fn *fn,
		     void *context)
{
	struct bytes load_bytes = {}, line_bytes = {};
	struct jit_line *lines = NULL;
	struct jit_code code = { time, start };
	struct dump_record record;
	struct dump_load load;
	struct cursor in = {};
	char *mended = NULL;

	if (read_record(file, logged.load, &record, &load_bytes))
		in = (struct cursor){ load_bytes.data, load_bytes.size };
	cursor_copy(&in, &load, sizeof(load));
	code.size = load.size;
	code.name = cursor_next_string(&in);
	if (logged.lines && read_record(file, logged.lines, &record, &line_bytes))
		code.nr_lines = parse_lines(&line_bytes, load.start, &lines);
	code.lines = lines;
	if (code.name) {
		mended = mend_files(code.name, lines, code.nr_lines);
		fn(&code, context);
	}
	free(mended);
	free(lines);
	free(line_bytes.data);
	free(load_bytes.data);
}

static void take_record(struct jit_dump *dump, FILE *file, const struct bytes *bytes, jit_code_fn *fn,
			void *context)
{
	const struct dump_record *record = (const void *)bytes->data;
	const struct dump_load *load = (const void *)record;
	const struct dump_move *move = (const void *)record;
	uint64_t time = dump->timeless ? 0 : record->time;
	struct logged *logged;

	if (record->kind == LINES) {
		dump->lines = dump->bytes_read;
	} else if (record->kind == LOAD && bytes->size >= sizeof(*load)) {
		logged = dict_get(&dump->loads, &load->index, sizeof(load->index), NULL);
		*logged = (struct logged){ dump->bytes_read, dump->lines };
		dump->lines = 0;
		announce(file, *logged, load->start, time, fn, context);
	} else if (record->kind == MOVE && bytes->size >= sizeof(*move)) {
		logged = dict_find(&dump->loads, &move->index, sizeof(move->index));
		if (logged)
			announce(file, *logged, move->start, time, fn, context);
	}
}

static bool read_header(struct jit_dump *dump, FILE *file)
{
	struct dump_header header;

	if (fseek(file, 0, SEEK_SET) || fread(&header, sizeof(header), 1, file) != 1)
		return false;
	dump->broken = header.magic != MAGIC || header.size < sizeof(header);
	dump->timeless = header.flags & CPU_TIMES;
	dump->bytes_read = header.size;
	dump->loads = DICT_OF(struct logged);
	return true;
}

void jit_dump_read(struct jit_dump *dump, FILE *file, jit_code_fn *fn, void *context)
{
	struct dump_record record;
	struct bytes bytes = {};

	if (!dump->bytes_read && (dump->broken || !read_header(dump, file)))
		return;
	while (!dump->broken && read_record(file, dump->bytes_read, &record, &bytes)) {
		dump->broken = record.size < sizeof(record);
		take_record(dump, file, &bytes, fn, context);
		dump->bytes_read += record.size;
	}
	free(bytes.data);
}

void jit_dump_free(struct jit_dump *dump)
{
	dict_clear(&dump->loads);
	*dump = (struct jit_dump){};
}
