// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#include "util/macros.h"
#include "util/text.h"

/* Room for one character as text_escape() writes it. */
#define ESCAPED_MAX	sizeof("\\xNN")

size_t utf8_decode(const char *text, uint32_t *code)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length;

	*code = bytes[0];
	if (*code < 0x80)
		return 1;
	if (*code < 0xc0 || *code >= 0xf8)
		return 0;

	length = *code < 0xe0 ? 2 : *code < 0xf0 ? 3 : 4;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	if (*code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

static bool is_printable(uint32_t code)
{
	bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
	bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

	return !control && !reorders;
}

static bool is_plain(char byte)
{
	return byte >= ' ' && byte <= '~';
}

/* Put the first character of @text in @out, as a string; return what follows it. */
static const char *escape_one(char out[ESCAPED_MAX], const char *text)
{
	uint32_t code;
	size_t length = utf8_decode(text, &code);

	if (!length || !is_printable(code)) {
		snprintf(out, ESCAPED_MAX, "\\x%02x", (unsigned char)*text);
		return text + 1;
	}
	memcpy(out, text, length);
	out[length] = '\0';
	return text + length;
}

char *text_escape(char *buffer, size_t size, const char *text)
{
	char one[ESCAPED_MAX], *end = buffer;

	while (*text) {
		if (is_plain(*text) && end + 1 < buffer + size) {
			*end++ = *text++;
			continue;
		}
		text = escape_one(one, text);
		if (end + strlen(one) >= buffer + size)
			break;
		end = stpcpy(end, one);
	}
	*end = '\0';
	return buffer;
}

void text_put(FILE *out, const char *text)
{
	char one[ESCAPED_MAX];

	while (*text) {
		size_t plain = 0;

		while (is_plain(text[plain]))
			plain++;
		fwrite_unlocked(text, 1, plain, out);
		text += plain;
		if (*text) {
			text = escape_one(one, text);
			fputs_unlocked(one, out);
		}
	}
}

void text_put_json(FILE *out, const char *text)
{
	fputc('"', out);
	while (*text) {
		uint32_t code;
		size_t length = utf8_decode(text, &code);

		if (!length)
			fputs("\\ufffd", out);
		else if (code == '"' || code == '\\')
			fprintf(out, "\\%c", *text);
		else if (!is_printable(code) || code == '<')	/* may end up in a <script> */
			fprintf(out, "\\u%04x", code);
		else
			fwrite(text, 1, length, out);
		text += length ?: 1;
	}
	fputc('"', out);
}

struct short_text format_count(uint64_t count)
{
	struct short_text result = {};
	char digits[24], *out = result.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return result;
}

struct short_text format_size(uint64_t bytes)
{
	static const char * const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	struct short_text result;
	double value = bytes;
	size_t unit = 0;

	for (; value >= 1024 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1024;
	snprintf(result.text, sizeof(result.text), "%.*f %s", !!unit, value, units[unit]);
	return result;
}
