/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writing a profile as a flame graph, or in another tool's format.  The caller checks @out
 * for write errors.
 */
#ifndef PMUTAP_OUTPUT_EXPORT_H
#define PMUTAP_OUTPUT_EXPORT_H

#include "output/tree.h"

struct graph_style {
	bool icicle;		/* the root is at the top */
	double least_percent;	/* of a frame that is drawn; zero for the default */
	size_t most_rows;	/* that are shown before zooming; zero to leave out only thin towers */
};

struct export {
	FILE *out;
	struct profile *profile;
	const struct event *event;
	struct tree_options tree;
	struct graph_style graph;
	const char *title;
	/* For export_pprof(): */
	const struct dict *entries;	/* as in struct stack_walk */
	uint64_t date, duration;	/* as in struct sample_stream */
};

#define GRAPH_WIDTH	1200	/* in pixels, until the script fits it to the window */

/* flamegraph.js, which svg.c has the assembler include. */
extern const char flamegraph_script[] __attribute__((visibility("hidden")));

__must_check int export_folded(const struct export *export);
__must_check int export_svg(const struct export *export);
__must_check int export_pprof(const struct export *export);
/* These two need the profile's history. */
__must_check int export_speedscope(const struct export *export);
__must_check int export_firefox(const struct export *export);

#endif
