/* SPDX-License-Identifier: GPL-2.0-only */
/* One function as text: its source, and then its instructions. */
#ifndef PMUTAP_ANNOTATE_PRINT_H
#define PMUTAP_ANNOTATE_PRINT_H

#include <stdio.h>

#include "annotate/function.h"
#include "annotate/source_text.h"

struct annotation_style {
	FILE *out;
	bool hides_source, hides_code;
	bool intel_syntax, show_samples, full_paths;
	size_t context;		/* show only so many instructions around each that has samples; SIZE_MAX for all */
	struct source_texts sources;
};

/* Returns false, after a warning, if there is neither source nor code to show. */
bool annotate_function(struct annotation_style *style, const struct function *function, const struct event *event);

#endif
