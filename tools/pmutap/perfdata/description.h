/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a perf.data that describe the recording and the machine. */
#ifndef PMUTAP_PERFDATA_DESCRIPTION_H
#define PMUTAP_PERFDATA_DESCRIPTION_H

#include "capture/sideband.h"

/* The attr that perf 6.1 knows; it refuses a file with a larger one. */
#define FILE_ATTR_SIZE	PERF_ATTR_SIZE_VER7

struct description {
	const struct sideband *sideband;
	const struct sampled_event *events;
	size_t nr_events;
	char **argv;
};

void add_attr(struct bytes *out, const struct sampled_event *event);
/* Append @feature's data; returns false if it is not one that we write. */
bool add_feature(struct bytes *out, const struct description *description, int feature);

#endif
