/* SPDX-License-Identifier: GPL-2.0-only */
/* The language of --filter; Documentation/bpf.md describes it. */
#ifndef PMUTAP_BPF_EXPRESSION_H
#define PMUTAP_BPF_EXPRESSION_H

#include <stdbool.h>
#include <stddef.h>

#include "bpf/rule.h"

/* Bytes of the expression's text. */
struct span {
	size_t start, length;
};

struct expression {
	struct rules rules;
	struct span value[MAX_RULES];	/* each rule's operand, without quotes */
	const char *error;		/* a constant sentence */
	struct span error_at;
	bool unknown_field;		/* the error is a name where a field should be */
};

/* Returns false, with @error and @error_at set, if @text is no expression. */
bool expression_parse(struct expression *expression, const char *text);

/*
 * For an error message: a line with @text made printable, and one that marks @span in it.
 * To be freed.
 */
char *expression_mark(const char *text, struct span span);

#endif
