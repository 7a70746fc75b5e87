/* SPDX-License-Identifier: GPL-2.0-only */
/* What an MMAP or MMAP2 record says of a mapping. */
#ifndef PMUTAP_ENCODE_MAPPING_H
#define PMUTAP_ENCODE_MAPPING_H

#include <linux/types.h>

struct vm_area_struct;

struct pmutap_mapping {
	u64 start, length, offset;
	u64 inode, generation;
	dev_t dev;
	u32 prot, flags;
	u8 build_id_size;	/* zero if it has none, or that is not in memory */
	u8 build_id[20];
	const char *name;
};

/*
 * For the task that holds the mapping's mmap_lock.  Never sleeps.  The name may
 * be put in @path, which holds PATH_MAX bytes.
 */
void pmutap_mapping_describe(struct pmutap_mapping *map, struct vm_area_struct *vma,
			     char *path, bool build_id);

#endif /* PMUTAP_ENCODE_MAPPING_H */
