/* SPDX-License-Identifier: GPL-2.0-only */
/* Gathering the facts that a perf.data states about the machine. */
#ifndef PMUTAP_RECORD_DESCRIBE_H
#define PMUTAP_RECORD_DESCRIBE_H

#include "capture/sideband.h"
#include "perfdata/description.h"

/* Set the part of @description that stays the same throughout a recording. */
void description_init(struct description *description, const struct sampler *sampler, char **argv);
/* Read the rest afresh: CPUs go offline, and each file of a series names other binaries. */
__must_check int description_update(struct description *description,
				    const struct sideband *sideband);
void description_free(struct description *description);

#endif
