/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COMPAT_MM_H
#define PMUTAP_COMPAT_MM_H

#include <linux/mm.h>
#include <linux/sched/mm.h>

#include "compat/kernel.h"

/* 6.3 put vma->vm_flags behind accessors. */
#ifndef KERNEL_HAS_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}
#endif

/* Exported since 6.0, and in later stable releases.  Our callers may sleep. */
#ifndef KERNEL_HAS_MMPUT_ASYNC
#define mmput_async	mmput
#endif

/* 5.11 renamed this one of vm_operations_struct. */
#ifdef KERNEL_HAS_MAY_SPLIT
#define VM_OPS_MAY_SPLIT	may_split
#else
#define VM_OPS_MAY_SPLIT	split
#endif

/* A reference to the page at @addr, or NULL; it never waits for one.  Under mmap_lock. */
static inline struct page *pmutap_get_present_page(struct mm_struct *mm, unsigned long addr)
{
	struct page *page = NULL;
	long nr;

#ifdef KERNEL_HAS_FOLL_NOFAULT
	const unsigned int flags = FOLL_NOFAULT;
#else
	/* Before 5.15.  Without FOLL_POPULATE this steps over an absent page, and counts it. */
	const unsigned int flags = FOLL_MLOCK;
#endif

#ifdef KERNEL_HAS_GUP_WITHOUT_VMAS
	nr = get_user_pages_remote(mm, addr, 1, flags, &page, NULL);
#else
	nr = get_user_pages_remote(mm, addr, 1, flags, &page, NULL, NULL);
#endif
	return nr == 1 ? page : NULL;
}

#endif /* PMUTAP_COMPAT_MM_H */
