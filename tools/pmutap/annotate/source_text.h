/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of source files.  Their paths come from debug information, which the observed program chose. */
#ifndef PMUTAP_ANNOTATE_SOURCE_TEXT_H
#define PMUTAP_ANNOTATE_SOURCE_TEXT_H

#include <time.h>

#include "util/dict.h"

/* Set the public fields, and leave the rest zero. */
struct source_texts {
	const char *prefix;		/* put before each path, or NULL; */
	size_t strip;			/* after so many of its parts are taken off */
	time_t recorded;		/* a file that is newer gets a warning */

	/* private: */
	struct dict files;
	bool said_missing;
};

/* Line @number of the file @path, without its end and not yet safe to print; or NULL.  Says once why a file is not shown. */
const char *source_line(struct source_texts *texts, const char *path, unsigned int number);
void source_texts_free(struct source_texts *texts);

#endif
