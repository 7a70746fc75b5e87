// SPDX-License-Identifier: GPL-2.0-only
/* The library needs some thirty others.  It is loaded only when wanted, so that commands start quickly. */
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/debuginfod.h"
#include "util/clock.h"
#include "util/library.h"
#include "util/message.h"
#include "util/parse.h"
#include "util/text.h"

#define LIBRARY			"libdebuginfod.so.1"
#define DEFAULT_LIMIT		(60 * NSEC_PER_SEC)
#define PROGRESS_INTERVAL	(2 * NSEC_PER_SEC)

#define CALL(function, ...)	LIBRARY_CALL(servers.library, function, ##__VA_ARGS__)

static struct {
	bool tried, warned;
	void *library;
	debuginfod_client *client;	/* NULL once we have given up */
	uint64_t limit, spent;		/* the limit is zero for none */

	/* Of the request that is under way. */
	const char *name;
	uint64_t began, next_progress;
} servers;

static bool is_time_up(void)
{
	return servers.limit && servers.spent + (now_ns() - servers.began) >= servers.limit;
}

static int on_progress(debuginfod_client *client, long done, long size)
{
	if (now_ns() >= servers.next_progress) {
		servers.next_progress = deadline_in(PROGRESS_INTERVAL);
		if (size > 0)
			pr_note("debuginfod: %s of %s for %s", format_size(done).text, format_size(size).text,
				servers.name);
		else
			pr_note("debuginfod: waiting for %s", servers.name);
	}
	return is_time_up();
}

static void connect_once(void)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR), *limit = getenv(DEBUGINFOD_LIMIT_ENV);

	if (servers.tried || !urls || !*urls)
		return;
	servers.tried = true;
	servers.limit = DEFAULT_LIMIT;
	if (limit && *limit && parse_duration(DEBUGINFOD_LIMIT_ENV, limit, &servers.limit))
		return;
	servers.library = dlopen(LIBRARY, RTLD_NOW);
	if (!servers.library) {
		pr_warning(DEBUGINFOD_URLS_ENV_VAR " is set, but %s; install libdebuginfod", dlerror());
		return;
	}
	servers.client = CALL(debuginfod_begin);
	if (!servers.client)
		return;
	CALL(debuginfod_set_progressfn, servers.client, on_progress);
	pr_note("debuginfod: asking %s for what is missing here", urls);
}

/* elfutils 0.192 tells of no progress until a server answers, so the library needs the limit too. */
static void pass_on_limit(void)
{
	uint64_t left = servers.limit - min(servers.spent, servers.limit);
	char seconds[24];

	snprintf(seconds, sizeof(seconds), "%llu", (unsigned long long)(left / NSEC_PER_SEC + 1));
	if (servers.limit)
		setenv(DEBUGINFOD_MAXTIME_ENV_VAR, seconds, true);
}

static void explain_failure(int error)
{
	if (is_time_up()) {
		pr_warning("debuginfod has taken %g s, so %s and any further files go without\n%s",
			   servers.limit / 1e9, servers.name,
			   "what came is kept, so run this again, or raise " DEBUGINFOD_LIMIT_ENV);
		servers.client = NULL;
	} else if (error != ENOENT && !servers.warned) {
		pr_warning("debuginfod could not get %s: %s\ncheck " DEBUGINFOD_URLS_ENV_VAR ", or make it empty",
			   servers.name, strerror(error));
		servers.warned = true;
	}
}

char *debuginfod_fetch(const struct build_id *id, bool debug, const char *name)
{
	char *path = NULL;
	int fd;

	connect_once();
	if (!servers.client || !id->size)
		return NULL;
	pass_on_limit();
	servers.name = name;
	servers.began = now_ns();
	servers.next_progress = servers.began + PROGRESS_INTERVAL / 4;
	fd = debug ? CALL(debuginfod_find_debuginfo, servers.client, id->bytes, id->size, &path) :
		     CALL(debuginfod_find_executable, servers.client, id->bytes, id->size, &path);
	if (fd < 0)
		explain_failure(-fd);
	else
		close(fd);
	servers.spent += now_ns() - servers.began;
	return fd < 0 ? NULL : path;
}
