/* SPDX-License-Identifier: GPL-2.0-only */
/* Where in the build-id cache pmutap keeps its copies of binaries; see perfdata/format.h. */
#ifndef PMUTAP_SYMBOLS_CACHE_LAYOUT_H
#define PMUTAP_SYMBOLS_CACHE_LAYOUT_H

#include "symbols/build_id.h"

#define COPIES_DIR	".pmutap"

/* Anyone can give a file any build id, so a copy is believed only as far as its origin. */
enum trust {
	TRUST_FOREIGN,		/* another user decides what the file holds */
	TRUST_OWNER,		/* root's or ours, but deleted or in a container */
	TRUST_HOST,		/* root's or ours, and found by its name */
	NR_TRUSTS,
};

struct copy_name {
	char text[BUILD_ID_HEX_SIZE + 16];
};

/* The length of a mapping's @name without the " (deleted)" that the kernel may have added. */
size_t undeleted_length(const char *name);
/* The directory, in COPIES_DIR, for the file that was mapped as @name. */
struct copy_name copy_name(const struct build_id *id, const char *name, enum trust trust);
/* The trust in the name of such a @directory, or -1 if it is something else. */
int copy_trust(const char *directory);
/* The path of the copy itself, to be freed, or NULL. */
char *copy_path(const struct build_id *id, const char *name, enum trust trust);

#endif
