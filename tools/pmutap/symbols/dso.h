/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * As in perf, a DSO is anything that holds code: a binary, the kernel, a module, a JIT's
 * memory.  An "address in a DSO" is an offset into the file for DSO_FILE, and the address
 * in memory for the other kinds.  All the strings here are interned.
 */
#ifndef PMUTAP_SYMBOLS_DSO_H
#define PMUTAP_SYMBOLS_DSO_H

#include "symbols/image.h"
#include "symbols/jit_map.h"
#include "symbols/kernel.h"

struct symbol_options {
	const char *symfs;	/* the recorded machine's root, or NULL */
	const char *kallsyms;	/* or NULL */
	const char *vmlinux;	/* or NULL */
	bool mangled;		/* leave C++ and Rust names as they are */
	bool inlines;		/* give inlined functions frames of their own */
	bool lines;		/* give frames their source lines */
};

enum dso_kind {
	DSO_FILE,
	DSO_JIT,		/* a process's anonymous memory */
	DSO_KERNEL,
	DSO_MODULE,
	DSO_KERNEL_SYMBOL,	/* one function, such as a BPF program */
	DSO_UNMAPPED,		/* stands for all addresses outside any mapping */
	DSO_LABEL,		/* no code, but a pseudo-frame such as "[cut: too deep]" */
};

struct dso {
	struct dso_set *set;
	enum dso_kind kind;
	const char *name;		/* short, for display */
	struct wanted_file file;
	struct kernel_module module;	/* DSO_MODULE */
	/* DSO_JIT: the DSO of the process that mapped this memory before a fork. */
	struct dso *parent;

	bool used;			/* see dso_use() */

	/* Known once something has been looked up. */
	bool opened;
	bool missing;
	bool rebuilt;			/* it is missing, and a different build has its path */
	bool planted;			/* it is missing, as its path is another user's link */
	struct image *image;
	uint64_t image_bias;		/* DSO_KERNEL: add this to get an address in @image */
	struct jit_map jit;
};

struct dso_set {
	struct symbol_options options;
	struct kernel kernel;
	time_t recorded;		/* when the recording ended, or zero */
	struct dict dsos;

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
const char *dso_jit_function(struct dso *dso, uint64_t address);

#endif
