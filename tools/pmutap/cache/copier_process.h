/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The copier's own side (see copier.h), and the requests that it serves.  It does
 * everything that touches an observed program's files or the cache.  Each request is one
 * message on a socket, and its answer has the same tag.
 */
#ifndef PMUTAP_CACHE_COPIER_PROCESS_H
#define PMUTAP_CACHE_COPIER_PROCESS_H

#include "cache/store.h"
#include "util/macros.h"

enum request_kind {
	REQUEST_IDENTIFY,	/* find the file's build id */
	REQUEST_COPY,
	REQUEST_VDSO,
	REQUEST_KALLSYMS,	/* @file has the kernel's id, and its layout as the name */
	REQUEST_FLUSH,		/* make the copies that were put off until a file's end */
};

struct request {
	enum request_kind kind;
	uint64_t tag;
	bool even_by_name;	/* copy it even if a report could open it by its name */
	bool search;		/* if its process has gone, look in the roots of all others */
	struct mapped_file file;	/* last, and sent only as far as its name goes */
};

enum request_result {
	RESULT_DONE,
	RESULT_BY_NAME,		/* not copied, since a report can open it by its name */
	RESULT_NOT_FOUND,
	RESULT_FAILED,
};

struct answer {
	enum request_kind kind;
	uint64_t tag;
	enum request_result result;
	int error;		/* for RESULT_FAILED, from the cache */
	struct build_id id;
	char name[256];		/* for RESULT_FAILED, fit to be shown */
};

/*
 * Serve requests until @socket is shut down, finish them, and exit.  Unless @grace is zero,
 * exit after that many more seconds even if some are unfinished.
 */
__noreturn void copier_serve(int socket, const struct cache *cache, unsigned int grace);

#endif
