/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writing a profile as a flame graph, or in another tool's format.  The caller checks @out
 * for write errors.
 */
#ifndef PMUTAP_OUTPUT_EXPORT_H
#define PMUTAP_OUTPUT_EXPORT_H

#include "output/tree.h"

struct export {
	FILE *out;
	struct profile *profile;
	const struct event *event;
	struct tree_options tree;
	const char *title;
};

/* flamegraph.js, which svg.c has the assembler include. */
extern const char flamegraph_script[] __attribute__((visibility("hidden")));

__must_check int export_folded(const struct export *export);
__must_check int export_svg(const struct export *export);
__must_check int export_pprof(const struct export *export);
/* These two need the profile's history. */
__must_check int export_speedscope(const struct export *export);
__must_check int export_firefox(const struct export *export);

#endif
