/* SPDX-License-Identifier: GPL-2.0-only */
/* The fields of a PERF_RECORD_SAMPLE. */
#ifndef PMUTAP_PROFILE_SAMPLE_H
#define PMUTAP_PROFILE_SAMPLE_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Pointers lead into the record.  An absent field is zero, or -1 where signed. */
struct sample {
	unsigned int mode;		/* PERF_RECORD_MISC_KERNEL and so on */
	int pid, tid, cpu;
	uint64_t ip, time, period, weight;

	/* Counts that were read: each has its id @id_offset words after it. */
	const uint64_t *counts;
	size_t nr_counts, count_stride, id_offset;

	const uint64_t *chain;
	size_t chain_length;

	const uint64_t *registers;	/* of a 64-bit task, in user mode */
	uint64_t register_mask;
	const unsigned char *stack;
	size_t stack_size;
};

/* Returns false if @record is shorter than @attr says. */
bool sample_parse(struct sample *sample, const struct perf_event_attr *attr,
		  const struct perf_event_header *record);
/* The register that perf numbers @number, or zero. */
uint64_t sample_register(const struct sample *sample, unsigned int number);

#endif
