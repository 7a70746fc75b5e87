/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COMPAT_FS_H
#define PMUTAP_COMPAT_FS_H

#include <linux/fs.h>
#include <linux/fs_struct.h>
#include <linux/sched.h>

#include "compat/kernel.h"

/* 5.14 gave file_open_root() a path. */
#ifndef KERNEL_HAS_FILE_OPEN_ROOT_MNT
static inline struct file *file_open_root_mnt(struct vfsmount *mnt, const char *name, int flags,
					      umode_t mode)
{
	return file_open_root(mnt->mnt_root, mnt, name, flags, mode);
}
#endif

/* Since 6.7 a file mapped through overlayfs keeps the path that its user saw apart. */
#ifndef KERNEL_HAS_FILE_USER_PATH
static inline const struct path *file_user_path(struct file *file)
{
	return &file->f_path;
}
#endif

/* The inode that /proc/PID/maps shows.  Before 6.8 that is the one below an overlay. */
#ifndef KERNEL_HAS_FILE_USER_INODE
#define file_user_inode	file_inode
#endif

/* 6.12 made the owner a separate allocation, which a file may lack. */
#ifndef KERNEL_HAS_FILE_F_OWNER
static inline struct fown_struct *file_f_owner(struct file *file)
{
	return &file->f_owner;
}
#endif

/* 6.7 put an inode's times behind accessors. */
#ifndef KERNEL_HAS_INODE_GET_MTIME
static inline struct timespec64 inode_get_mtime(const struct inode *inode)
{
	return inode->i_mtime;
}
#endif

/* For a worker.  In 7.3 kernel threads have an empty root, and must ask for init's. */
static inline struct file *pmutap_open_as_init(const char *path, int flags)
{
#ifdef scoped_with_init_fs
	scoped_with_init_fs()
#endif
		return filp_open(path, flags, 0);
}

#endif /* PMUTAP_COMPAT_FS_H */
