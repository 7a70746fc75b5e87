/* SPDX-License-Identifier: GPL-2.0-only */
/* Taking another task's mmap_lock, which its owner can hold for good. */
#ifndef PMUTAP_UNWIND_PATIENCE_H
#define PMUTAP_UNWIND_PATIENCE_H

#include <linux/delay.h>
#include <linux/mm.h>

/* How many short sleeps one job may spend on it. */
#define PMUTAP_PATIENCE	4

/* Takes it for reading, unless that would use up more sleeps than are left in *@patience. */
static inline bool pmutap_mmap_lock_soon(struct mm_struct *mm, unsigned int *patience)
{
	while (!mmap_read_trylock(mm)) {
		if (!*patience)
			return false;
		--*patience;
		usleep_range(100, 200);
	}
	return true;
}

#endif /* PMUTAP_UNWIND_PATIENCE_H */
