/* SPDX-License-Identifier: GPL-2.0-only */
/* What a perf.data says about its events and the machine, and how that is encoded. */
#ifndef PMUTAP_PERFDATA_DESCRIPTION_H
#define PMUTAP_PERFDATA_DESCRIPTION_H

#include <time.h>

#include <sys/utsname.h>

#include "perfdata/event.h"
#include "perfdata/format.h"
#include "util/bytes.h"

/* The size of the attr that perf 6.1 knows.  It refuses a file with a larger one. */
#define FILE_ATTR_SIZE	PERF_ATTR_SIZE_VER7

struct sampled_event {
	const char *name;
	struct perf_event_attr attr;
	__u64 *ids;
	size_t nr_ids;
	bool follower;		/* in a group with the event before it */
};

struct pmu_mapping {
	const char *name;
	__u32 type;
};

struct description {
	const struct sampled_event *events;
	size_t nr_events;
	char **argv;
	bool on_module;
	bool by_tables;			/* that is how its call chains were walked */
	enum source_kind interrupts;
	int compression;		/* zstd's level, or zero for none */
	const struct bytes *tracing;	/* PERFDATA_FEAT_TRACING_DATA; empty without tracepoints */

	/* The writer reads these as it starts a stream, and as it finishes a file. */
	struct utsname system;
	__u32 nr_cpus_available, nr_cpus_online;
	char *cpu_id;			/* or NULL */
	struct pmu_mapping *pmus;
	size_t nr_pmus, pmus_capacity;
	struct bytes build_ids;		/* from add_build_id_record(); a stream does not use them */
};

void add_attr(struct bytes *out, const struct sampled_event *event);
/* Append the data of @feature.  Returns false, and appends nothing, if there is none. */
bool add_feature(struct bytes *out, const struct description *description, int feature);

#endif
