/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The threads of the recorded machine and their mappings, as the side-band records have
 * described them so far.
 */
#ifndef PMUTAP_SYMBOLS_MACHINE_H
#define PMUTAP_SYMBOLS_MACHINE_H

#include "symbols/dso.h"

/*
 * Samples can come after the exit of their process, so the mappings of this many dead
 * processes are kept.
 */
#define DEAD_PROCESSES_KEPT	1024

/* perf's name for the vDSO of a 32-bit process, which is another file. */
#define VDSO32_NAME		"[vdso32]"

struct address_space {
	struct range_map mappings;	/* of struct dso */
	uint64_t version;		/* changes with the mappings; no two spaces share one */
	struct dso *program;		/* the first file that its latest exec has mapped */
	int pid;
	unsigned int nr_threads;
};

/* A thread together with one of the names, and cgroups, that it has had.  Equal labels have equal addresses. */
struct thread_label {
	int pid, tid;
	const char *comm;		/* interned */
	const char *cgroup;		/* likewise; NULL unless the samples name it */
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
	uint64_t reached;		/* the latest time given to machine_advance() */

	/* private: */
	struct dict threads, labels, spaces, files, cgroups;
	struct address_space *dead[DEAD_PROCESSES_KEPT];
	size_t nr_deaths;
	uint64_t last_version;
	struct dso *kernel_dso, *unmapped_dso;
};

void machine_init(struct machine *machine, const struct symbol_options *options);
void machine_free(struct machine *machine);
/* Forget all but the DSOs and the labels of threads: another recording follows. */
void machine_restart(struct machine *machine);

/* Whether a mapping with that @name is of memory rather than of a file. */
bool is_anonymous(const char *name);

/* From here on in the stream, the file @name is the one with @id. */
void machine_set_build_id(struct machine *machine, const char *name, const struct build_id *id,
			  bool in_kernel);
/*
 * Each side-band record must be given to both of these.  Call machine_mapped_dso() in the
 * order of the file, because build-id records apply in that order; it returns the DSO that
 * the record maps, or NULL.  Call machine_apply() with that DSO once the records are sorted
 * by time.  It returns false if the record is malformed.
 */
struct dso *machine_mapped_dso(struct machine *machine, const struct perf_event_header *record);
bool machine_apply(struct machine *machine, const struct perf_event_header *record,
		   struct dso *dso);

/* The thread @tid.  One that no record has described is created, with a made-up name. */
struct thread *machine_thread(struct machine *machine, int pid, int tid);
/* A sample has found @thread in the cgroup @id. */
void machine_set_cgroup(struct machine *machine, struct thread *thread, uint64_t id);
/* Bring the generated code of @space up to @time, which is that of its next sample. */
void machine_advance(struct machine *machine, struct address_space *space, uint64_t time);
/*
 * The DSO that is mapped at *@address, which becomes an address in that DSO.  Where nothing
 * is mapped, the result is a DSO_UNMAPPED, so it is never NULL.
 */
struct dso *machine_resolve(struct machine *machine, const struct address_space *space,
			    uint64_t *address);

#endif
