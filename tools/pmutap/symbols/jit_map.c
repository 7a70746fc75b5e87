// SPDX-License-Identifier: GPL-2.0-only
/*
 * A line is "START SIZE NAME".  The numbers are hexadecimal, with 0x from the
 * JVM and .NET and without from V8 and CPython; the name may hold anything.
 */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/jit_map.h"
#include "util/alloc.h"
#include "util/dict.h"

#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
/* Of a longer line, the rest is dropped. */
#define MAX_LINE	65536

static bool parse_number(char **text, uint64_t *number)
{
	if (!isxdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, text, 16);
	if (errno || !isblank((unsigned char)**text))
		return false;
	*text += strspn(*text, " \t");
	return true;
}

static bool parse_line(char *line, jit_code_fn *fn, void *context)
{
	struct jit_code code = {};

	for (size_t end = strlen(line); end && isspace((unsigned char)line[end - 1]);)
		line[--end] = '\0';
	if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		line += strlen(BYTE_ORDER_MARK);
	line += strspn(line, " \t");
	if (!*line || *line == '#')
		return true;
	if (!parse_number(&line, &code.start) || !parse_number(&line, &code.size) ||
	    code.start + code.size < code.start)
		return false;
	code.name = line;
	fn(&code, context);
	return true;
}

struct line {
	char *text;
	size_t length, capacity;
	bool whole;
};

/* A map that was emptied while in use has a hole, and a hole can be of any size. */
static void skip_hole(FILE *file)
{
	off_t at = ftello(file), ahead = lseek(fileno(file), 0, SEEK_CUR);
	off_t data = lseek(fileno(file), at, SEEK_DATA);
	bool is_last = data < 0 && errno == ENXIO;

	/* The stream counts on the descriptor being where it left it. */
	lseek(fileno(file), ahead, SEEK_SET);
	if (is_last)
		fseeko(file, 0, SEEK_END);
	else if (data > at)
		fseeko(file, data, SEEK_SET);
}

/* A line ends with LF, CR LF or CR; a CR that ends the file may yet get its LF. */
static bool next_line(struct line *line, FILE *file)
{
	size_t dropped = 0;
	int c;

	line->length = 0;
	while ((c = getc_unlocked(file)) != EOF && c != '\n' && c != '\r') {
		if (line->length < MAX_LINE)
			*ARRAY_PUSH(line->text, line->length, line->capacity) = c;
		else if (!(++dropped % MAX_LINE))
			skip_hole(file);
	}
	if (c == '\r') {
		c = getc_unlocked(file);
		if (c != '\n')
			ungetc(c, file);
	}
	line->text = xgrow(line->text, &line->capacity, line->length + 1, 1);
	line->text[line->length] = '\0';
	line->whole = c != EOF;
	return line->whole || line->length;
}

void jit_map_scan(struct jit_map_place *place, FILE *file, bool unfinished, jit_code_fn *fn, void *context)
{
	struct line line = {};

	if (fseek(file, place->bytes_read, SEEK_SET))
		return;
	while (next_line(&line, file) && (line.whole || unfinished)) {
		bool has_nul = strlen(line.text) < line.length;
		/* What precedes a NUL counts, as it did if it was read before the NUL came. */
		bool good = parse_line(line.text, fn, context) && !has_nul;

		if (!line.whole)
			break;
		place->bytes_read = ftell(file);
		place->nr_lines++;
		if (!good && !place->first_bad_line)
			place->first_bad_line = place->nr_lines;
	}
	free(line.text);
}

static void add_code(const struct jit_code *code, void *map)
{
	range_map_insert(map, &(struct mapping){ code->start, code->start + code->size, 0, (void *)intern(code->name) });
}

void jit_map_read(struct jit_map *map, FILE *file)
{
	jit_map_scan(&map->place, file, true, add_code, &map->code);
}

const char *jit_map_find(const struct jit_map *map, uint64_t address)
{
	const struct mapping *code = range_map_find(&map->code, address);

	return code ? code->object : NULL;
}

void jit_map_free(struct jit_map *map)
{
	range_map_clear(&map->code);
}
