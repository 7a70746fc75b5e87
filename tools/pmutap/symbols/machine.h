/* SPDX-License-Identifier: GPL-2.0-only */
/* The recorded machine as the records have it so far: its threads and what they map. */
#ifndef PMUTAP_SYMBOLS_MACHINE_H
#define PMUTAP_SYMBOLS_MACHINE_H

#include "symbols/dso.h"

/* Samples can trail the exit of their process, so this many dead ones keep their mappings. */
#define DEAD_PROCESSES_KEPT	1024

/* perf's name for the vDSO of a 32-bit process, which is another file. */
#define VDSO32_NAME		"[vdso32]"

struct address_space {
	struct range_map mappings;	/* of struct dso */
	uint64_t version;		/* unique to this space with these mappings */
	int pid;
	unsigned int nr_threads;
};

/* A thread under one of its names. */
struct thread_label {
	int pid, tid;
	const char *comm;		/* interned */
};

struct thread {
	const struct thread_label *label;
	struct address_space *space;
	bool alive;
};

struct machine {
	const char *arch;		/* as uname(2) gives it, or NULL */
	struct dso_set dsos;
	struct address_space kernel;
	struct thread_label outsider;	/* any thread outside the recorder's pid namespace */

	/* private: */
	struct dict threads, labels, spaces, files;
	struct address_space *dead[DEAD_PROCESSES_KEPT];
	size_t nr_deaths;
	uint64_t last_version;
	struct dso *kernel_dso, *unmapped_dso;
};

void machine_init(struct machine *machine, const struct symbol_options *options);
void machine_free(struct machine *machine);
/* Forget all but the DSOs and the labels of threads: another recording follows. */
void machine_restart(struct machine *machine);

/* From here on in the stream, the file @name is the one with @id. */
void machine_set_build_id(struct machine *machine, const char *name, const struct build_id *id,
			  bool in_kernel);
/*
 * A record is seen twice.  As it comes, machine_mapped_dso() gives what it maps,
 * if anything; in order of time, machine_apply() gets it with that.  The latter
 * returns false if the record is malformed.
 */
struct dso *machine_mapped_dso(struct machine *machine, const struct perf_event_header *record);
bool machine_apply(struct machine *machine, const struct perf_event_header *record,
		   struct dso *dso);

struct thread *machine_thread(struct machine *machine, int pid, int tid);
/* Never NULL.  Turns *@address into one in the DSO. */
struct dso *machine_resolve(struct machine *machine, const struct address_space *space,
			    uint64_t *address);

#endif
