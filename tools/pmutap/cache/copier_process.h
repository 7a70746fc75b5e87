/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The errands that the copier's process runs for the recorder: everything that
 * touches an observed program's files, or the cache.  Each is one message on a
 * socket, and is answered by one with the same tag.
 */
#ifndef PMUTAP_CACHE_COPIER_PROCESS_H
#define PMUTAP_CACHE_COPIER_PROCESS_H

#include "cache/store.h"
#include "util/macros.h"

enum errand_kind {
	ERRAND_IDENTIFY,	/* find the file's build id */
	ERRAND_COPY,
	ERRAND_VDSO,
	ERRAND_KALLSYMS,	/* the file has the kernel's id, and its layout for a name */
	ERRAND_FLUSH,		/* make the copies that were put off */
};

struct errand {
	enum errand_kind kind;
	uint64_t tag;
	bool even_by_name;	/* copy it though a reader would find it */
	bool search;		/* if its process has gone, try all the others */
	struct mapped_file file;	/* last, and sent only as far as its name goes */
};

enum errand_result {
	ERRAND_DONE,
	ERRAND_BY_NAME,		/* left where it is */
	ERRAND_UNREACHED,
	ERRAND_FAILED,
};

struct answer {
	enum errand_kind kind;
	uint64_t tag;
	enum errand_result result;
	int error;		/* for ERRAND_FAILED, from the cache */
	struct build_id id;
	char name[256];		/* for ERRAND_FAILED, fit to be shown */
};

/* Serve @socket until it is shut, give the errands @grace seconds more if not zero, and exit. */
__noreturn void errands_serve(int socket, const struct cache *cache, unsigned int grace);

#endif
