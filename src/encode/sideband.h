/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing every kind of record but samples.  The rules at the top of record.h apply. */
#ifndef PMUTAP_ENCODE_SIDEBAND_H
#define PMUTAP_ENCODE_SIDEBAND_H

#include "encode/mapping.h"
#include "encode/record.h"

/* One function of a BPF program, for PERF_RECORD_KSYMBOL. */
struct pmutap_ksymbol {
	u64 address;
	u32 length;
	bool gone;
	const char *name;
};

void pmutap_write_comm(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
		       struct task_struct *task, const char *comm, bool exec);
/* @type is PERF_RECORD_FORK or PERF_RECORD_EXIT. */
void pmutap_write_task(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
		       u32 type, struct task_struct *task, struct task_struct *parent);
void pmutap_write_mapping(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
			  const struct pmutap_mapping *map, bool mmap2, bool build_id);
void pmutap_write_cgroup(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
			 u64 id, const char *path);
void pmutap_write_ksymbol(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
			  const struct pmutap_ksymbol *symbol);
/* @other is the task on the far side of the switch, and NULL unless CPU-wide. */
void pmutap_write_switch(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
			 u16 misc, struct task_struct *task, struct task_struct *other);
/* @type is PERF_RECORD_THROTTLE or PERF_RECORD_UNTHROTTLE. */
void pmutap_write_throttle(struct pmutap_encoder *encoder, struct pmutap_tally *tally, u32 type);
void pmutap_write_read(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
		       struct task_struct *task, const u64 *values, unsigned int nr_values);

#endif /* PMUTAP_ENCODE_SIDEBAND_H */
