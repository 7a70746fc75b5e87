/* SPDX-License-Identifier: GPL-2.0-only */
/* The fields of a PERF_RECORD_SAMPLE. */
#ifndef PMUTAP_PERFDATA_SAMPLE_H
#define PMUTAP_PERFDATA_SAMPLE_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How a sample's callers in user space were recorded. */
enum walk_method {
	WALK_NONE,
	WALK_FRAME_POINTERS,
	WALK_TABLES,			/* only the recording can tell this from the one above */
	WALK_DWARF,
	WALK_BRANCHES,			/* perf's --call-graph lbr */
	NR_WALK_METHODS,
};

/*
 * The pointers lead into the record.  A field that was not recorded is zero, or -1 if it is
 * signed.
 */
struct sample {
	unsigned int mode;		/* PERF_RECORD_MISC_KERNEL and so on */
	bool is_note;			/* see note.h */
	int pid, tid, cpu;
	uint64_t ip, time, period, weight;
	uint64_t address;		/* of the data */
	uint64_t cgroup;
	uint64_t summed, until;		/* see struct perfdata_sum */

	/*
	 * PERF_SAMPLE_READ of a group.  The counts are @count_stride words apart, and each
	 * has its event's id @id_offset words after it.
	 */
	const uint64_t *counts;
	size_t nr_counts, count_stride, id_offset;

	const void *raw;		/* not aligned */
	size_t raw_size;

	enum walk_method method;
	const uint64_t *chain;
	size_t chain_length;
	bool deferred;			/* its user frames come in a later record */
	uint64_t cookie;		/* which has this number too */
	/* Set by the caller if the chain may have been cut without a marker. */
	bool at_limit;

	const uint32_t *python;		/* see struct perfdata_python */
	size_t nr_python;
	unsigned int python_flags;

	const struct perf_branch_entry *calls;	/* WALK_BRANCHES: innermost first */
	size_t nr_calls;

	const uint64_t *registers;	/* in user mode */
	uint64_t register_mask;
	bool is_32_bit;
	const unsigned char *stack;
	size_t stack_size;
	/* More than @stack_size if the copy hit unreadable memory. */
	size_t stack_room;
};

/* Returns false if @record is shorter than @attr says. */
bool sample_parse(struct sample *sample, const struct perf_event_attr *attr,
		  const struct perf_event_header *record);
/*
 * Copy the raw data to a structure of the module's, of @size bytes, which starts with its own
 * size and needs at least @least.  What it lacks is zero.  Returns false if it has too little.
 */
bool sample_raw_struct(const struct sample *sample, void *to, size_t size, size_t least);
/* Set the thread, time and CPU from the end of a @record that is no sample.  False if it is too short. */
bool sample_parse_id(struct sample *sample, const struct perf_event_attr *attr,
		     const struct perf_event_header *record);
/* The number of frames in the chain; *@user gets those in user space. */
size_t sample_chain_depth(const struct sample *sample, size_t *user);
/* The register that perf numbers @number, or zero. */
uint64_t sample_register(const struct sample *sample, unsigned int number);

#endif
