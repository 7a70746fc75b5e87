/* SPDX-License-Identifier: GPL-2.0-only */
/* The cgroup hierarchy that events know: that with the perf_event controller. */
#ifndef PMUTAP_PROCESS_CGROUP_H
#define PMUTAP_PROCESS_CGROUP_H

#include <stdint.h>

#include "util/macros.h"

/*
 * Open the cgroup @name, which is a path from the hierarchy's root or from the file system's.
 * Each is opened once, and stays open.
 */
__must_check int cgroup_open(const char *name, int *fd);
/* Warn if the kernel will put every sample in the root, as it does until some controller has been enabled. */
void cgroups_check(void);
/* Call @fn for every cgroup, with its id in samples and its path from the root. */
void cgroups_for_each(void (*fn)(uint64_t id, const char *path, void *context), void *context);

#endif
