/* SPDX-License-Identifier: GPL-2.0-only */
/* Weights and names in the form that every output shows them. */
#ifndef PMUTAP_OUTPUT_UNITS_H
#define PMUTAP_OUTPUT_UNITS_H

#include <stdbool.h>

#include "util/text.h"

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * part / whole : 0;
}

/* 1.25 s, or 1,234,567. */
struct short_text format_weight(uint64_t weight, bool nanoseconds);
/* @name as text_put() would print it, interned. */
const char *printable(const char *name);

#endif
