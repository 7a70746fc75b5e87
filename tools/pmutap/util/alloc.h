/* SPDX-License-Identifier: GPL-2.0-only */
/* Allocators that never return NULL.  If memory runs out, they print an error and exit. */
#ifndef PMUTAP_UTIL_ALLOC_H
#define PMUTAP_UTIL_ALLOC_H

#include <stddef.h>

#include "util/macros.h"

/* For allocations that a library makes, and for containers that can grow no further. */
__noreturn void out_of_memory(void);
__noreturn void out_of_room(const char *message);

void *xmalloc(size_t size);
void *xcalloc(size_t count, size_t size);
void *xreallocarray(void *old, size_t count, size_t size);
char *xstrdup(const char *string);
char *xstrndup(const char *string, size_t length);
__printf(1, 2) char *xasprintf(const char *format, ...);

/* Return @array with room for @needed elements; *@capacity at least doubles. */
void *xgrow(void *array, size_t *capacity, size_t needed, size_t size);

/* Append an uninitialised element to an array and give its address. */
#define ARRAY_PUSH(array, count, capacity) ({					\
	(array) = xgrow(array, &(capacity), (count) + 1, sizeof(*(array)));	\
	&(array)[(count)++];							\
})

#endif
