/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts and their ratios as a table, or in perf stat's CSV and JSON layouts. */
#ifndef PMUTAP_STAT_PRINT_H
#define PMUTAP_STAT_PRINT_H

#include <stdio.h>

#include "stat/slices.h"

struct stat_style {
	FILE *out;
	const char *separator;	/* CSV */
	bool json;
	bool intervals;
	bool repeats;
	bool hides_zeroes;
};

/* @seconds is when the interval ended, if there are intervals. */
void counters_print(const struct slices *slices, const struct stat_style *style, double seconds);

#endif
