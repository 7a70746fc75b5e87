/* SPDX-License-Identifier: GPL-2.0-only */
/* The only part of the kernel's private struct mount that the module reads: the parent mount. */
#ifndef PMUTAP_COMPAT_MOUNT_H
#define PMUTAP_COMPAT_MOUNT_H

#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/uaccess.h>

/* How struct mount begins in 5.10 to 7.3.  No header says so, so it is checked at load. */
struct pmutap_mount {
	struct hlist_node hash;
	struct pmutap_mount *parent;
	struct dentry *mountpoint;
	struct vfsmount mnt;
};

/* Checks that layout against what follow_up() finds for the mount of @path.  May sleep. */
static inline bool pmutap_mount_is_known(const struct path *path)
{
	struct path up = { .mnt = path->mnt, .dentry = path->mnt->mnt_root };
	struct pmutap_mount guess;
	bool known;

	if (IS_ENABLED(CONFIG_RANDSTRUCT) || IS_ENABLED(CONFIG_GCC_PLUGIN_RANDSTRUCT) ||
	    copy_from_kernel_nofault(&guess, container_of(path->mnt, struct pmutap_mount, mnt),
				     offsetof(struct pmutap_mount, mnt)))
		return false;

	/* A mount that has no parent is its own, and is mounted on its own root. */
	path_get(&up);
	follow_up(&up);
	known = &guess.parent->mnt == up.mnt && guess.mountpoint == up.dentry;
	path_put(&up);
	return known;
}

/* follow_up() without its lock and its references. */
static inline bool pmutap_follow_up_rcu(struct path *path)
{
	struct pmutap_mount *mount = container_of(path->mnt, struct pmutap_mount, mnt);
	struct pmutap_mount *parent = READ_ONCE(mount->parent);

	if (parent == mount)
		return false;
	path->dentry = READ_ONCE(mount->mountpoint);
	path->mnt = &parent->mnt;
	return true;
}

#endif /* PMUTAP_COMPAT_MOUNT_H */
