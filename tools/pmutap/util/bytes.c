// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "util/alloc.h"
#include "util/bytes.h"

void *bytes_add(struct bytes *bytes, const void *data, size_t size)
{
	char *end;

	bytes->data = xgrow(bytes->data, &bytes->capacity, bytes->size + size + 1, 1);
	end = bytes->data + bytes->size;
	bytes->size += size;
	return data ? memcpy(end, data, size) : memset(end, 0, size);
}

void bytes_add_u32(struct bytes *bytes, __u32 value)
{
	bytes_add(bytes, &value, sizeof(value));
}

void bytes_add_name(struct bytes *bytes, const char *name, size_t align)
{
	size_t length = strlen(name);

	memcpy(bytes_add(bytes, NULL, ALIGN(length + 1, align)), name, length);
}
