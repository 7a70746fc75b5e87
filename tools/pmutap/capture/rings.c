// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/rings.h"
#include "util/file.h"
#include "util/message.h"
#include "util/text.h"

#define RING_BYTES		(512 << 10)
#define LARGE_RING_BYTES	(4 << 20)	/* for copied stacks, or a flight recorder */
#define TABLE_RING_BYTES	(2 << 20)	/* for the copies until the tables are loaded */
#define SIDEBAND_RING_BYTES	(256 << 10)
#define SAMPLE_FIELD_BYTES	512		/* beside a copied stack; mostly registers */

/*
 * The wall clock scans the threads that are off the CPU, and may sample them all at once.
 * The rings get room for that, and for threads that are yet to start.
 */
#define SCAN_SAMPLE_BYTES	1024
#define MIN_SCANNED_THREADS	8192UL
#define MAX_SCAN_RING_BYTES	(64 << 20)
/* Threads sleep where they last ran, which is far from evenly on all CPUs. */
#define SCAN_SPREAD		4UL

/* What came of mapping: each ring's size, and the error that kept it from being larger. */
struct mapped {
	size_t bytes;
	int shortage;
};

static uint64_t locked_memory_limit(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_MEMLOCK, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

static int refuse_rings(size_t bytes, int err)
{
	if (err == -EPERM)
		return fail("rings of %s for each CPU exceed the %s of memory that you may lock\n%s",
			    format_size(bytes).text, format_size(locked_memory_limit()).text,
			    "raise `ulimit -l`, or ask for less with -m");
	if (err == -ENOMEM)
		return fail("there is no memory for rings of %s for each CPU\n%s",
			    format_size(bytes).text,
			    "ask for less with -m, free some, or raise `ulimit -v` or the cgroup's limit");
	return fail("cannot map the rings: %s", strerror(-err));
}

/* Map rings of @bytes, or as near as the limits allow unless @exact. */
static int map_rings(struct pmutap_session *session, size_t bytes, __u32 flags, bool exact,
		     struct mapped *mapped)
{
	struct pmutap_ring_opts opts = { .size = sizeof(opts), .flags = flags };
	size_t page = getpagesize();
	int shortage = 0;

	for (opts.pages = bytes / page ?: 1;; opts.pages /= 2) {
		int err = pmutap_session_map(session, &opts);

		*mapped = (struct mapped){ opts.pages * page, shortage };
		if (!err)
			return 0;
		if ((err != -EPERM && err != -ENOMEM) || exact || opts.pages == 1)
			return refuse_rings(mapped->bytes, err);
		shortage = err;
	}
}

int rings_map_sideband(struct pmutap_session *session, size_t nr_cpus)
{
	size_t bytes = SIDEBAND_RING_BYTES;
	struct mapped mapped;

	/* Leave most of a tight limit to the samples.  Root has none. */
	while (geteuid() && bytes * nr_cpus > locked_memory_limit() / 4)
		bytes /= 2;
	return map_rings(session, bytes, 0, false, &mapped);
}

static size_t count_threads(const struct target *target)
{
	char *load = target->whole_cpus ? read_line("/proc/loadavg") : NULL, path[32];
	size_t count = load && strchr(load, '/') ? strtoul(strchr(load, '/') + 1, NULL, 10) : 0;
	struct stat tasks;

	for (size_t i = 0; i < target->nr_pids; i++) {
		snprintf(path, sizeof(path), "/proc/%d/task", target->pids[i]);
		if (!stat(path, &tasks))
			count += tasks.st_nlink;
	}
	free(load);
	return count;
}

/*
 * A scan's samples come all at once, and the recorder cannot drain during the last scan,
 * since it is waiting for it.
 */
static size_t room_for_scan(const struct target *target, size_t nr_cpus)
{
	size_t threads = max(count_threads(target), MIN_SCANNED_THREADS), bytes = RING_BYTES;
	size_t needed = threads * SCAN_SAMPLE_BYTES / min(nr_cpus, SCAN_SPREAD);

	while (bytes < needed && bytes < MAX_SCAN_RING_BYTES)
		bytes *= 2;
	return bytes;
}

static void warn_of_small_rings(struct mapped mapped, size_t usual)
{
	bool locked = mapped.shortage == -EPERM;

	pr_warning("rings hold %s rather than %s, to fit the memory that %s\n%s",
		   format_size(mapped.bytes).text, format_size(usual).text,
		   locked ? "you may lock" : "is free",
		   locked ? "if samples are lost, raise `ulimit -l`" :
			    "if samples are lost, free some, or lower -F");
}

int rings_map_samples(struct pmutap_session *session, const struct sampling *sampling,
		      const struct target *target, const struct backend *backend, size_t nr_cpus,
		      size_t *ring_bytes)
{
	bool large = sampling->overwrite || sampling->copies_stacks;
	size_t usual = sampling->ring_pages ? (size_t)sampling->ring_pages * getpagesize() :
		       large ? LARGE_RING_BYTES : RING_BYTES;
	uint64_t most = backend->limits.max_ring_bytes;
	size_t wanted = usual;
	struct mapped mapped;

	if (most && usual > most)
		return fail("a ring holds at most %s; ask for less with -m",
			    format_size(most).text);
	if (usual < sampling_stack_bytes(sampling) + SAMPLE_FIELD_BYTES)
		return fail("a ring of %s cannot hold one sample with a stack copy of %s\n%s",
			    format_size(usual).text, format_size(sampling_stack_bytes(sampling)).text,
			    sampling->call_graph == CALL_GRAPH_DWARF ?
			    "ask for more with -m, or copy less with --call-graph dwarf,BYTES" :
			    "ask for more with -m, or copy none with --call-graph fp");
	if (!sampling->ring_pages && sampling->call_graph == CALL_GRAPH_TABLE)
		wanted = max(usual, (size_t)TABLE_RING_BYTES);
	if (!sampling->ring_pages && !sampling->light &&
	    sampling_uses_clock(sampling, PMUTAP_CLOCK_WALL))
		wanted = max(wanted, room_for_scan(target, nr_cpus));
	if (map_rings(session, wanted, sampling->overwrite ? PMUTAP_RING_OVERWRITE : 0,
		      sampling->ring_pages, &mapped))
		return EXIT_FAILURE;
	if (mapped.bytes < usual)
		warn_of_small_rings(mapped, usual);
	*ring_bytes = mapped.bytes;
	return 0;
}
