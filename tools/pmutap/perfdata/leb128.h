/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers of seven bits a byte, as DWARF and Go write them. */
#ifndef PMUTAP_PERFDATA_LEB128_H
#define PMUTAP_PERFDATA_LEB128_H

#include "perfdata/cursor.h"

/* A little-endian number of @size bytes. */
static inline uint64_t cursor_number(struct cursor *in, size_t size)
{
	uint64_t value = 0;

	cursor_copy(in, &value, size);
	return value;
}

static inline uint64_t cursor_leb128(struct cursor *in, bool is_signed)
{
	uint64_t value = 0, byte;
	unsigned int shift = 0;

	do {
		byte = cursor_number(in, 1);
		value |= (byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80 && shift < 64);
	return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

#endif
