// SPDX-License-Identifier: GPL-2.0-only
/*
 * On PREEMPT_RT, d_path() sleeps when it meets a rename or a mount.  So there we walk
 * up the path ourselves, with no lock and no second try.  A rename or a mount at that
 * moment can garble the name, but RCU keeps every component, and its terminator,
 * readable.
 */
#include <linux/dcache.h>
#include <linux/fs_struct.h>
#include <linux/sched.h>

#include "compat/mount.h"
#include "encode/path.h"

#define DELETED	" (deleted)"

/* If not, a path ends at the root of its own mount. */
static bool crosses_mounts __read_mostly;

static bool is_own_root(const struct path *path)
{
	const struct fs_struct *fs = current->fs;

	return fs && path->dentry == READ_ONCE(fs->root.dentry) && path->mnt == READ_ONCE(fs->root.mnt);
}

/* Writes backwards from @at.  Only a race can make more steps than bytes. */
static char *walk_up(struct path path, const char *buf, char *at)
{
	for (unsigned int steps = 0; steps < PATH_MAX; steps++) {
		const char *name;
		size_t len;

		if (is_own_root(&path))
			return at;
		if (path.dentry == path.mnt->mnt_root) {
			if (!crosses_mounts || !pmutap_follow_up_rcu(&path))
				return at;
			continue;
		}

		/* A rename sets the length last, so this never reaches past both names. */
		len = smp_load_acquire(&path.dentry->d_name.len);
		name = (const char *)READ_ONCE(path.dentry->d_name.name);
		len = strnlen(name, len);
		if (len >= at - buf)
			break;
		at -= len;
		memcpy(at, name, len);
		*--at = '/';

		if (IS_ROOT(path.dentry))
			return at;
		path.dentry = READ_ONCE(path.dentry->d_parent);
	}
	return ERR_PTR(-ENAMETOOLONG);
}

char *pmutap_path_name(const struct path *path, char *buf)
{
	const char *suffix;
	char *at;

	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return d_path(path, buf, PATH_MAX);

	/* Shared memory and memfds have no links, and go by this name too. */
	suffix = d_unlinked(path->dentry) || !d_inode(path->dentry)->i_nlink ? DELETED : "";
	at = buf + PATH_MAX - strlen(suffix) - 1;
	memcpy(at, suffix, strlen(suffix) + 1);

	rcu_read_lock();
	at = walk_up(*path, buf, at);
	rcu_read_unlock();
	return at;
}

void pmutap_path_init(void)
{
	struct path root;

	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return;
	get_fs_root(current->fs, &root);
	crosses_mounts = pmutap_mount_is_known(&root);
	path_put(&root);
}
