/* SPDX-License-Identifier: GPL-2.0-only */
/* Building a file's unwind table, from all that it says or shows of its frames. */
#ifndef PMUTAP_UNWIND_SOURCES_H
#define PMUTAP_UNWIND_SOURCES_H

#include "unwind/draft.h"

/* .eh_frame and .debug_frame */
void add_frame_sections(struct draft *draft);
/* Go's own tables, which stripping leaves. */
void add_go_functions(struct draft *draft);
/* Small arm64 files without any rules, such as the vDSO. */
void add_traced_code(struct draft *draft);
/* The code of linkers and C libraries that has no rules, or misleading ones.  This comes last. */
void add_recognised_code(struct draft *draft);

/*
 * Append the table of @elf, which may be NULL or hostile, to @out.  A file that says nothing
 * gets one too, which has the walker follow frame pointers.
 */
static inline void table_build(Elf *elf, struct bytes *out)
{
	struct draft draft;

	if (draft_init(&draft, elf)) {
		add_frame_sections(&draft);
		add_go_functions(&draft);
		add_traced_code(&draft);
		add_recognised_code(&draft);
	}
	draft_finish(&draft, out);
}

/* The same for the libraries in the archive @fd, by their offsets in that; see symbols/archive.h. */
void table_build_for_archive(int fd, struct bytes *out);

#endif
