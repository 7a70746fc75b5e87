/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading fields from untrusted bytes, whose stated sizes may be wrong. */
#ifndef PMUTAP_PERFDATA_CURSOR_H
#define PMUTAP_PERFDATA_CURSOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/*
 * A read past the end sets @overrun, and gives zero for a number or NULL for an array.  So
 * a parser can read all its fields and check once.
 */
struct cursor {
	const char *at;
	size_t left;
	bool overrun;
};

static inline const void *cursor_take(struct cursor *cursor, uint64_t count, size_t size)
{
	const char *at = cursor->at;
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > cursor->left) {
		cursor->left = 0;
		cursor->overrun = true;
		return NULL;
	}
	cursor->at += bytes;
	cursor->left -= bytes;
	return at;
}

static inline void cursor_copy(struct cursor *cursor, void *to, size_t size)
{
	const void *from = cursor_take(cursor, 1, size);

	if (from)
		memcpy(to, from, size);
	else
		memset(to, 0, size);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	uint64_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	uint32_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return value;
}

/* A string that ends within the next @size bytes, or NULL. */
static inline const char *cursor_string(struct cursor *cursor, size_t size)
{
	const char *text = cursor_take(cursor, 1, size);

	if (text && memchr(text, '\0', size))
		return text;
	cursor->overrun = true;
	return NULL;
}

/* A string that takes no more than its own bytes and its NUL, or NULL. */
static inline const char *cursor_next_string(struct cursor *cursor)
{
	return cursor_take(cursor, 1, (cursor->left ? strnlen(cursor->at, cursor->left) : 0) + 1);
}

#endif
