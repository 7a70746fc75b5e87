/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The main loop of `pmutap record`: start the events, drain them until the end, and finish
 * the file.
 */
#ifndef PMUTAP_RECORD_RECORDER_H
#define PMUTAP_RECORD_RECORDER_H

#include "cache/binaries.h"
#include "capture/sampling.h"

struct record_options {
	struct target target;
	struct sampling sampling;
	struct bpf_request bpf;
	char **argv;
	const char *path;
	uint64_t duration;
	uint64_t delay;			/* until a recording that starts paused resumes; or zero */
	int compression;		/* see struct description */
	enum cache_policy cache;
	bool quiet, no_status;

	bool rotate;			/* start a new file on SIGUSR2, and at either of these: */
	uint64_t rotate_time, rotate_size;
	size_t max_files;
};

/* Returns the exit status: the command's, if it ran and did not succeed, or else ours. */
int record(struct record_options *options);

#endif
