/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Side-band records give samples their meaning: they say what is mapped where, and what the
 * threads are called.  Most come from the rings.  For what existed before the recording
 * began, they are made up from /proc.  All of them carry the id of the first sampled event.
 */
#ifndef PMUTAP_CAPTURE_SIDEBAND_H
#define PMUTAP_CAPTURE_SIDEBAND_H

#include "cache/binaries.h"
#include "capture/kernel_layout.h"
#include "capture/overrun.h"
#include "capture/tracked_pids.h"
#include "jit/collector.h"

struct sideband {
	const struct sampler *sampler;
	const struct target *target;
	struct binaries binaries;
	struct collector collector;
	struct kernel_layout kernel;
	__u32 last_program;		/* the id of the last BPF program described */
	struct tracked_pids tracked;
	struct overrun overrun;
	uint64_t next_recovery;
	bool overwrite;			/* the samples' rings are a flight recorder's */
	bool described;			/* the first snapshot is done, and has given its warnings */
};

__must_check int sideband_init(struct sideband *sideband, const struct sampler *sampler,
			       const struct target *target, enum cache_policy policy);

/*
 * Append the records that wait in the rings.  If some were lost, add a record that says so,
 * and read the processes again from /proc.  That is slow, so after a recent scan it is put
 * off.
 */
__must_check int sideband_read(struct sideband *sideband, struct bytes *out);
/* The same, but always check for a loss and repair it at once, however long that takes. */
__must_check int sideband_settle(struct sideband *sideband, struct bytes *out);
/* Append records of the modules and BPF programs loaded since the last look. */
void sideband_read_modules(struct sideband *sideband, struct bytes *out);
/* Append records that describe the kernel and the observed processes as they are now. */
void sideband_snapshot(struct sideband *sideband, struct bytes *out);
/* How many side-band records have been lost. */
uint64_t sideband_lost(const struct sideband *sideband);
/* Append a record that says that @count samples were lost. */
void sideband_add_lost(const struct sideband *sideband, struct bytes *out, uint64_t count);
/* Start to put the kernel's symbols in the build-id cache. */
void sideband_save_kernel(struct sideband *sideband);
/* Append a build-id record for everything that the current file names. */
void sideband_list_build_ids(const struct sideband *sideband, struct bytes *out);

#endif
