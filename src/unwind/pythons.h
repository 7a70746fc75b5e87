/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The Python interpreters that a session has described, and the descriptions of code objects that
 * its walks leave for it.  Each code object is described once, and again after each pruning.
 */
#ifndef PMUTAP_UNWIND_PYTHONS_H
#define PMUTAP_UNWIND_PYTHONS_H

#include <pmutap/python.h>

#include "unwind/tables.h"

#define PMUTAP_DESCRIBED_BITS	13
#define PMUTAP_PROCESS_BITS	4

/*
 * A walk uses these without a lock.  One is replaced only after it has long been idle, and even
 * a mixture of two layouts is safe to walk by.
 */
struct pmutap_interpreter {
	struct pmutap_python_layout layout;	/* its key is zero while the slot is free */
	s32 hint;				/* see struct pmutap_python_walk */
	unsigned long used;			/* in jiffies */
};

/* Which interpreter a process has mapped, if any, and where it has its anchor. */
struct pmutap_python_process {
	struct pmutap_interpreter *interpreter;
	u64 anchor;
	u32 stamp, loads;			/* of its code map; see pmutap_pythons::loads */
};

/* Only its CPU's owner may use it. */
struct pmutap_process_cache {
	struct pmutap_python_process entries[1 << PMUTAP_PROCESS_BITS];
};

struct pmutap_pythons {
	struct pmutap_tables *tables;		/* whose mutex orders loads */
	struct mutex read_mutex;		/* held while the reader's buffer faults */
	struct pmutap_process_cache __percpu *caches;
	u64 seed;
	u32 loads;
	struct pmutap_interpreter interpreters[PMUTAP_MAX_PYTHONS];

	/* An NMI can only try a lock, so this is a bit.  Its holder has interrupts off. */
	unsigned long busy ____cacheline_aligned;
	unsigned int filling;			/* which of @queues; @busy guards these three */
	unsigned int queued;			/* bytes in it */
	u64 described[1 << PMUTAP_DESCRIBED_BITS] ____cacheline_aligned;
	u64 queues[2][PMUTAP_PYTHON_QUEUE / sizeof(u64)];
};

/* The ioctls, which may sleep.  The first load sets pmutap_tables::pythons. */
int pmutap_pythons_load(struct pmutap_tables *tables, const struct pmutap_python_layout *layout);
int pmutap_pythons_read(struct pmutap_tables *tables, const struct pmutap_python_read *read);
void pmutap_pythons_prune(struct pmutap_tables *tables);
__poll_t pmutap_pythons_poll(struct pmutap_tables *tables);
/* No event may be left that uses them. */
void pmutap_pythons_free(struct pmutap_tables *tables);

/* The rest is safe in an NMI. */

/* NULL until an interpreter has been described. */
static __always_inline struct pmutap_pythons *pmutap_pythons_of(struct pmutap_tables *tables)
{
	/* Pairs with pmutap_pythons_load(). */
	return smp_load_acquire(&tables->pythons);
}

/* Sets the interpreter, perhaps to NULL, and the anchor.  False if there is no telling at present. */
bool pmutap_pythons_find(struct pmutap_pythons *pythons, struct mm_struct *mm,
			 struct pmutap_python_process *process);

/* An id has two places, side by side. */
static __always_inline u64 *pmutap_described_pair(struct pmutap_pythons *pythons, u64 id)
{
	return pythons->described + (id >> (64 - PMUTAP_DESCRIBED_BITS) & ~1UL);
}

static __always_inline bool pmutap_is_described(struct pmutap_pythons *pythons, u64 id)
{
	const u64 *pair = pmutap_described_pair(pythons, id);

	return READ_ONCE(pair[0]) == id || READ_ONCE(pair[1]) == id;
}

/*
 * Returns PMUTAP_PYTHON_MAX_CODE bytes at the end of the queue, or NULL if that is full or stays
 * busy.  Interrupts must be off until the second call, which says whether to @keep what is there.
 */
struct pmutap_python_code *pmutap_description_begin(struct pmutap_pythons *pythons);
void pmutap_description_end(struct pmutap_pythons *pythons, const struct pmutap_python_code *code,
			    bool keep);

#endif /* PMUTAP_UNWIND_PYTHONS_H */
