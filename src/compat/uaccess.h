/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COMPAT_UACCESS_H
#define PMUTAP_COMPAT_UACCESS_H

#include <linux/uaccess.h>

/* arm64 got this when it lost set_fs(), in 5.11. */
#if defined(CONFIG_ARM64) && !defined(TASK_SIZE_MAX)
#define TASK_SIZE_MAX	(UL(1) << VA_BITS)
#endif

/*
 * Begin and end a read of user memory that must not fault.  On a kernel that has
 * set_fs(), the task may have been interrupted with the kernel's address limit, where
 * such a read is fatal.
 */
struct pmutap_nofault {
#ifdef CONFIG_SET_FS
	mm_segment_t limit;
#endif
};

static __always_inline void pmutap_nofault_begin(struct pmutap_nofault *saved)
{
#ifdef CONFIG_SET_FS
	saved->limit = force_uaccess_begin();
#endif
	pagefault_disable();
}

static __always_inline void pmutap_nofault_end(const struct pmutap_nofault *saved)
{
	pagefault_enable();
#ifdef CONFIG_SET_FS
	force_uaccess_end(saved->limit);
#endif
}

#endif /* PMUTAP_COMPAT_UACCESS_H */
