/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The requests that the copier's process runs for the recorder: everything that
 * touches an observed program's files, or the cache.  Each is one message on a
 * socket, and is answered by one with the same tag.
 */
#ifndef PMUTAP_CACHE_COPIER_PROCESS_H
#define PMUTAP_CACHE_COPIER_PROCESS_H

#include "cache/store.h"
#include "util/macros.h"

enum request_kind {
	REQUEST_IDENTIFY,	/* find the file's build id */
	REQUEST_COPY,
	REQUEST_VDSO,
	REQUEST_KALLSYMS,	/* the file has the kernel's id, and its layout for a name */
	REQUEST_FLUSH,		/* make the copies that were put off */
};

struct request {
	enum request_kind kind;
	uint64_t tag;
	bool even_by_name;	/* copy it though a reader would find it */
	bool search;		/* if its process has gone, try all the others */
	struct mapped_file file;	/* last, and sent only as far as its name goes */
};

enum request_result {
	RESULT_DONE,
	RESULT_BY_NAME,		/* left where it is */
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

/* Serve @socket until it is shut, give the requests @grace seconds more if not zero, and exit. */
__noreturn void copier_serve(int socket, const struct cache *cache, unsigned int grace);

#endif
