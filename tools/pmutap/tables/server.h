/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving a session of the module the tables that it asks for, and having it drop unused ones. */
#ifndef PMUTAP_TABLES_SERVER_H
#define PMUTAP_TABLES_SERVER_H

#include "python/translator.h"
#include "tables/jobs.h"
#include "util/dict.h"

#define TABLE_LIMIT_FILE	"/sys/module/pmutap/parameters/max_table_bytes"

struct table_server {
	bool over_limit;
	struct jobs *jobs;
	int device;
	struct dict requests;	/* by key, since the last pruning */
	size_t nr_loading;
	uint64_t next_pruning;
	struct translator *translator;	/* or NULL */
};

/* @jobs->epoll then also tells of requests.  @server must not move afterwards. */
__must_check int server_init(struct table_server *server, struct jobs *jobs, int device);
/* From now on also tell the module of each Python interpreter.  The result belongs to @server. */
struct translator *server_read_python(struct table_server *server, __u64 event_id);
/* After jobs_close(). */
void server_free(struct table_server *server);
/* Make jobs of the requests.  Call it every few seconds at least. */
void server_poll(struct table_server *server);
/* If a table has been over the limit, tell the user, with what happened @instead, and return true. */
bool server_warn(const struct table_server *server, const char *instead);

#endif
