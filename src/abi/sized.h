/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Copying the structures of <linux/pmutap.h> in and out.  Each begins with its size, so
 * a program and the module can be built with different versions of it.
 */
#ifndef PMUTAP_ABI_SIZED_H
#define PMUTAP_ABI_SIZED_H

#include <linux/uaccess.h>

static inline int pmutap_user_size(const void __user *user, u32 *size)
{
	if (get_user(*size, (const u32 __user *)user))
		return -EFAULT;
	if (*size > PAGE_SIZE)
		return -E2BIG;
	return *size < sizeof(u64) ? -EINVAL : 0;
}

static inline int pmutap_copy_sized_in(void *to, size_t known, const void __user *user)
{
	u32 size;

	return pmutap_user_size(user, &size) ?: copy_struct_from_user(to, known, user, size);
}

static inline int pmutap_copy_sized_out(void __user *user, void *from, size_t known)
{
	u32 *size = from;
	int err = pmutap_user_size(user, size);

	if (err)
		return err;
	*size = min_t(u32, *size, known);
	return copy_to_user(user, from, *size) ? -EFAULT : 0;
}

#endif /* PMUTAP_ABI_SIZED_H */
