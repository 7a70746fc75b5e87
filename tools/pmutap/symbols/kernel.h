/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names for addresses in the recorded kernel.  They come from a list in the format of
 * /proc/kallsyms.  That list may be from another boot, in which the kernel lay at another
 * address.  One symbol whose recorded address is known, the "anchor", gives the difference.
 */
#ifndef PMUTAP_SYMBOLS_KERNEL_H
#define PMUTAP_SYMBOLS_KERNEL_H

#include "symbols/build_id.h"
#include "symbols/kallsyms.h"

enum kernel_list {
	KERNEL_LIST_GIVEN,	/* --kallsyms, or proc/kallsyms under --symfs */
	KERNEL_LIST_CACHED,
	KERNEL_LIST_RUNNING,
	NR_KERNEL_LISTS,
};

struct kernel {
	const char *given_list;		/* a path, or NULL */
	/* What the recording says; NULL or zero where it does not. */
	struct build_id id;
	const char *release;
	const char *anchor;		/* a symbol, */
	uint64_t anchor_address;	/* and where it was */

	/* private: */
	struct kallsyms lists[NR_KERNEL_LISTS];
	bool tried[NR_KERNEL_LISTS];
	struct build_id listed_id;	/* of an earlier recording, whose lists are kept */
	const char *listed_anchor;
};

struct kernel_module {
	const char *name;
	struct build_id id;
	uint64_t start, end;
};

/* Whether this is the kernel that is running, as far as can be told. */
bool kernel_is_running(const struct kernel *kernel);
/* The function at the recorded @address, and *@offset in it; or NULL.  @module is NULL outside one. */
const char *kernel_function(struct kernel *kernel, const struct kernel_module *module,
			    uint64_t address, uint64_t *offset);
/* Whether that list is there and has any functions. */
bool kernel_has_list(struct kernel *kernel, enum kernel_list which);
/* Forget what the recording said, since another follows. */
void kernel_restart(struct kernel *kernel);
/* Make the next look-up read the lists again, for example because a module has been loaded. */
void kernel_forget_lists(struct kernel *kernel);
void kernel_free(struct kernel *kernel);

#endif
