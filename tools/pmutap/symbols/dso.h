/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * As in perf, a DSO is anything that holds code: a binary, the kernel, a module, a JIT's
 * memory.  An "address in a DSO" is an offset into the file for DSO_FILE, the number of a line
 * for DSO_SCRIPT, and the address in memory for the other kinds.
 * All the strings here are interned.
 */
#ifndef PMUTAP_SYMBOLS_DSO_H
#define PMUTAP_SYMBOLS_DSO_H

#include "symbols/image.h"
#include "symbols/jit_history.h"
#include "symbols/jit_map.h"
#include "symbols/kernel.h"

/* What is shown of a stack that has Python frames. */
enum python_view {
	PYTHON_MIXED,		/* all but the interpreter's own frames */
	PYTHON_ONLY,
	PYTHON_ALL,
};

struct symbol_options {
	const char *symfs;	/* the recorded machine's root, or NULL */
	const char *kallsyms;	/* or NULL */
	const char *vmlinux;	/* or NULL */
	bool mangled;		/* leave C++ and Rust names as they are */
	bool inlines;		/* give inlined functions frames of their own */
	bool lines;		/* give frames their source lines */
	bool downloads;		/* debuginfod may be asked for files */
	enum python_view python;
};

enum dso_kind {
	DSO_FILE,
	DSO_JIT,		/* a process's anonymous memory */
	DSO_SCRIPT,		/* a file of Python */
	DSO_KERNEL,
	DSO_MODULE,
	DSO_KERNEL_SYMBOL,	/* one function, such as a BPF program */
	DSO_UNMAPPED,		/* stands for all addresses outside any mapping */
	DSO_LABEL,		/* no code, but a pseudo-frame such as "[cut: too deep]" */
};

struct script_line {
	const char *function;
	uint32_t line, first_line;	/* or zero */
};

struct dso {
	struct dso_set *set;
	enum dso_kind kind;
	const char *name;		/* short, for display */
	struct wanted_file file;
	struct kernel_module module;	/* DSO_MODULE */
	/* DSO_JIT: the DSO of the process that mapped this memory before a fork. */
	struct dso *parent;
	int pid;			/* DSO_JIT, like the next */
	uint32_t recording;
	struct dict lines;		/* DSO_SCRIPT: a set of struct script_line */

	bool used;			/* see dso_use() */

	/* Known once something has been looked up. */
	bool opened;
	bool missing;
	bool rebuilt;			/* it is missing, and a different build has its path */
	bool planted;			/* it is missing, as its path is another user's link */
	struct image *image;
	uint64_t image_bias;		/* DSO_KERNEL: add this to get an address in @image */
	bool kept;			/* DSO_JIT: the recording has its code, so @jit is not used */
	struct jit_map jit;
	bool listed;			/* @members is known */
	struct range_table members;	/* if it is an archive, of struct dso */
	struct {			/* for python/role.c */
		bool looked;
		const struct range *loop, *cold_part;
	} python;
};

struct dso_set {
	struct symbol_options options;
	struct kernel kernel;
	time_t recorded;		/* when the recording ended, or zero */
	struct dict dsos;
	struct dict histories;		/* struct jit_history, by recording and pid */

	/* private: */
	struct dict names;		/* by short name, the first file that was shown under it */
	uint64_t recording;		/* how many came before this one */
};

void dso_set_init(struct dso_set *set, const struct symbol_options *options);
void dso_set_free(struct dso_set *set);
/* Have the next look-ups see what runtimes have added to their maps. */
void dso_set_refresh(struct dso_set *set);
/*
 * Another recording follows.  It will share only those DSOs that must be the same in both,
 * such as files with a build id.
 */
void dso_set_restart(struct dso_set *set);

/* Find or make one.  @id may be NULL. */
struct dso *dso_get(struct dso_set *set, enum dso_kind kind, const char *path,
		    const struct build_id *id);
struct dso *dso_get_jit(struct dso_set *set, int pid);
/* If @dso is an archive, the library at *@address in it, which becomes an address in that; else @dso. */
struct dso *dso_member(struct dso *dso, uint64_t *address);
/* The address of @line in a DSO_SCRIPT, and the other way round. */
uint64_t dso_script_address(struct dso *script, const struct script_line *line);
const struct script_line *dso_script_line(const struct dso *script, uint64_t address);
/*
 * Call this before @dso is shown.  If two different files that are shown have the same
 * short name, both get their full paths as names.
 */
void dso_use(struct dso *dso);

static inline bool dso_in_kernel(const struct dso *dso)
{
	return dso->kind == DSO_KERNEL || dso->kind == DSO_MODULE || dso->kind == DSO_KERNEL_SYMBOL;
}

/*
 * The ELF image of @dso, or NULL.  *@address is converted from an address in the DSO to the
 * one at which the image is linked.
 */
struct image *dso_image(struct dso *dso, uint64_t *address);

/* What the present recording has kept of the code that @pid has generated.  NULL unless there is some, or @add. */
struct jit_history *dso_set_history(struct dso_set *set, int pid, bool add);
/* For code that was not known at the time of its sample: whatever was last at @address, or NULL. */
const struct jit_code *dso_jit_code(const struct dso *dso, uint64_t address);
/* Its name; or where the recording has kept nothing, that from the runtime's map on this machine. */
const char *dso_jit_function(struct dso *dso, uint64_t address);

#endif
