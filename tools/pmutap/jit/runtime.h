/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One process that generates code: its map, its jitdump file, and the flags that it lacks.  The
 * files are looked for in the process's own namespaces, and held open, so they can be read after its
 * container has gone.  Any of this may block for ever.
 */
#ifndef PMUTAP_JIT_RUNTIME_H
#define PMUTAP_JIT_RUNTIME_H

#include "cache/mapped_file.h"
#include "jit/identity.h"
#include "symbols/jit_dump.h"
#include "symbols/jit_map.h"

struct runtime {
	pid_t pid;
	uint64_t since;			/* the time of its first generated code, or zero */
	bool may_ask;			/* if it is a JVM, for its map */
	bool advises, has_stacks;	/* see struct collector_settings */
	/* For the user, who is shown only the first with each @tag. */
	void (*note)(uint32_t tag, const char *text);

	int process;			/* a pidfd, or -1 if it had gone already */

	/* private: */
	struct identity identity;
	bool is_jvm;
	uint64_t next_ask, ask_interval;
	FILE *map, *dump_file;
	struct stat map_status;		/* when it was last read */
	struct jit_map_place place;
	uint64_t read_time;
	struct dict listed;		/* of a JVM, which lists all its code each time */
	struct jit_dump dump;
};

/* Set the first fields, and zero the rest, before this. */
void runtime_open(struct runtime *runtime);
void runtime_open_dump(struct runtime *runtime, const struct mapped_file *file);
void runtime_close(struct runtime *runtime);

bool runtime_has_ended(const struct runtime *runtime);
/* Give @fn the code that is new since the last call.  A JVM is asked now and then, or with @ask now. */
void runtime_read(struct runtime *runtime, bool ask, jit_code_fn *fn, void *context);
/* All its code is to count as new again. */
void runtime_rewind(struct runtime *runtime);

#endif
