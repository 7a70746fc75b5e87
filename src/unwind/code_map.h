/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An address space's code map says which file's code is mapped where.  An NMI cannot walk the
 * kernel's own tree of mappings, so walks by table look here.  All sessions share the maps.
 */
#ifndef PMUTAP_UNWIND_CODE_MAP_H
#define PMUTAP_UNWIND_CODE_MAP_H

#include <linux/types.h>

struct mm_struct;
struct task_struct;
struct vm_area_struct;

/* One executable mapping of a file.  struct pmutap_wanted explains @key, @inode and @device. */
struct pmutap_code {
	u64 start, end;
	u64 bias;	/* an address plus this is its offset in the file */
	u64 key, inode;
	dev_t device;
};

/*
 * Maps are kept while anyone has got them.  That caller must have the hooks for mappings and
 * renames from before until after.  These may sleep.
 */
void pmutap_code_maps_get(void);
void pmutap_code_maps_put(void);

/* For the hooks: current has begun an exec, or has made or changed @vma. */
void pmutap_code_map_exec(void);
void pmutap_code_map_note(struct vm_area_struct *vma);

/* Sees to it that @mm has a map, unless its lock or memory is not to be had soon.  Sleeps. */
void pmutap_code_map_make(struct mm_struct *mm);

/* The rest is safe in an NMI. */

/* Has a worker do the same for the current task. */
void pmutap_code_map_request(void);
/* A number that changes whenever the map of @mm does, or zero if it has none.  Interrupts are off. */
u32 pmutap_code_map_stamp(struct mm_struct *mm);
/* -ENOENT if no file's code is at @address, and -EAGAIN if there is no telling at present. */
int pmutap_code_find(struct mm_struct *mm, u64 address, struct pmutap_code *code);
/* Calls @match for each entry, until that returns true.  False means that its findings are void. */
bool pmutap_code_search(struct mm_struct *mm, bool (*match)(const struct pmutap_code *code, void *arg),
			void *arg);

int pmutap_code_maps_init(void);
void pmutap_code_maps_exit(void);

#endif /* PMUTAP_UNWIND_CODE_MAP_H */
