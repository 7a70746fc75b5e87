// SPDX-License-Identifier: GPL-2.0-only
#include <iconv.h>
#include <wchar.h>

#include "python/build.h"
#include "python/code.h"
#include "util/macros.h"

#define REPLACEMENT	0xfffd

const struct pmutap_python_code *python_code_take(struct cursor *in)
{
	const struct pmutap_python_code *code = (const void *)in->at;

	if (in->left < sizeof(*code) || code->size < sizeof(*code) || code->total_size % sizeof(uint64_t) ||
	    (uint64_t)code->size + code->name.size + code->file.size + code->lines_size > code->total_size)
		return NULL;
	return cursor_take(in, 1, code->total_size);
}

/* A str can hold a NUL, and halves of surrogate pairs. */
static void add_text(struct bytes *out, const char *from, struct pmutap_python_text text)
{
	static iconv_t to_utf8;
	wchar_t wide[PMUTAP_PYTHON_MAX_TEXT];
	char utf8[4 * PMUTAP_PYTHON_MAX_TEXT], *in = (char *)wide, *end = utf8;
	size_t width = min(max(text.width, 1), 4), count = min(text.size / width, ARRAY_SIZE(wide));
	size_t size = count * sizeof(*wide), room = sizeof(utf8);

	for (size_t i = 0; i < count; i++) {
		uint32_t letter = 0;

		memcpy(&letter, from + i * width, width);
		wide[i] = letter && letter <= 0x10ffff && letter >> 11 != 0xd800 >> 11 ? letter : REPLACEMENT;
	}
	to_utf8 = to_utf8 ?: iconv_open("UTF-8", "WCHAR_T");
	iconv(to_utf8, &in, &size, &end, &room);
	bytes_add(out, utf8, end - utf8);
	bytes_add(out, NULL, 1);
}

void python_code_names(const struct pmutap_python_code *code, struct bytes *out)
{
	const char *name = (const char *)code + code->size;

	add_text(out, name, code->name);
	add_text(out, name + code->name.size, code->file);
}

static uint8_t next_byte(struct cursor *in)
{
	uint8_t byte;

	cursor_copy(in, &byte, sizeof(byte));
	return byte;
}

/* 3.9: pairs of how far the next line's code is from this one's, and how far the line is. */
static int64_t line_in_3_9(struct cursor in, int64_t line, int64_t offset)
{
	bool is_whole = in.left < PMUTAP_PYTHON_MAX_LINES;

	while (in.left >= 2) {
		offset -= next_byte(&in);
		if (offset < 0)
			return line;
		line += (int8_t)next_byte(&in);
	}
	return is_whole ? line : 0;
}

/* 3.10: pairs of the length of some code, and how far its line is from the last. */
static int64_t line_in_3_10(struct cursor in, int64_t line, int64_t offset)
{
	while (in.left >= 2) {
		uint8_t length = next_byte(&in);
		int8_t change = next_byte(&in);

		line += change == INT8_MIN ? 0 : change;
		offset -= length;
		if (offset < 0)
			return change == INT8_MIN ? 0 : line;
	}
	return 0;
}

/* Six bits a byte, with the sign in the lowest. */
static int64_t signed_varint(struct cursor in)
{
	uint64_t value = 0;
	uint8_t byte = 0x40;

	for (unsigned int shift = 0; byte & 0x40 && shift < 36; shift += 6) {
		byte = next_byte(&in);
		value |= (uint64_t)(byte & 0x3f) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* The forms of an entry.  Those below the first stay on the line. */
enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM, NO_LOCATION };

/* Since 3.11: only an entry's first byte has its top bit set.  It holds the form and the length. */
static int64_t line_in_3_11(struct cursor in, int64_t line, int64_t offset)
{
	while (in.left) {
		uint8_t first = next_byte(&in), form = first >> 3 & 0xf;

		if (!(first & 0x80))
			continue;
		if (form == NO_COLUMNS || form == LONG_FORM)
			line += signed_varint(in);
		else if (form >= ONE_LINE && form < NO_COLUMNS)
			line += form - ONE_LINE;
		offset -= 2 * ((first & 7) + 1);
		if (offset < 0)
			return form == NO_LOCATION ? 0 : line;
	}
	return 0;
}

unsigned int python_code_line(const struct pmutap_python_code *code, int32_t position)
{
	struct cursor in = {
		(const char *)code + code->size + code->name.size + code->file.size, code->lines_size,
	};
	int64_t line = code->first_line;

	/* A frame that has not begun is just before its first instruction. */
	if (position < 0)
		line = position >= -2 ? line : 0;
	else if (code->version == PYTHON_3(9))
		line = line_in_3_9(in, line, position);
	else if (code->version == PYTHON_3(10))
		line = line_in_3_10(in, line, 2LL * position);
	else
		line = line_in_3_11(in, line, position);
	return line > 0 && line <= INT32_MAX ? line : 0;
}
