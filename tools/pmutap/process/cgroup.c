// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "process/cgroup.h"
#include "util/dict.h"
#include "util/file.h"
#include "util/message.h"
#include "util/text.h"

#define ROOT_ID	1

/* The controller is in the unified hierarchy unless an older one has claimed it. */
static const char *mount_point(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const char *unified = NULL, *legacy = NULL;
	struct mntent *mount;

	while (mounts && !legacy && (mount = getmntent(mounts))) {
		if (!strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event"))
			legacy = intern(mount->mnt_dir);
		else if (!unified && !strcmp(mount->mnt_type, "cgroup2"))
			unified = intern(mount->mnt_dir);
	}
	if (mounts)
		endmntent(mounts);
	return legacy ?: unified;
}

int cgroup_open(const char *name, int *fd)
{
	static struct dict opened = { sizeof(uint64_t) };
	int *known = dict_get(&opened, name, strlen(name), NULL);
	const char *root = *known ? NULL : mount_point();

	*fd = *known;
	if (*known)
		return 0;
	if (!root)
		return fail("no cgroups are mounted; try: sudo mount -t cgroup2 none /sys/fs/cgroup");
	if (!starts_with(name, root))
		name = intern_printf("%s/%s", root, name + (*name == '/'));
	*fd = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*fd < 0)
		return fail("cannot open the cgroup %s: %s; /proc/PID/cgroup names that of a process",
			    name, strerror(errno));
	*known = *fd;
	return 0;
}

void cgroups_check(void)
{
	const char *root = mount_point(), *path = intern_printf("%s/cgroup.subtree_control", root ?: "");
	char *enabled = root ? read_line(path) : NULL;
	struct stat status;

	if (enabled && !*enabled && !stat(root, &status) && status.st_ino == ROOT_ID && status.st_nlink > 2)
		pr_warning("samples name their cgroups only once some controller is enabled; try: echo +pids | sudo tee %s",
			   path);
	free(enabled);
}

void cgroups_for_each(void (*fn)(uint64_t id, const char *path, void *context), void *context)
{
	char *roots[2] = { (char *)mount_point(), NULL };
	FTS *walk = *roots ? fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL) : NULL;
	const FTSENT *entry;
	struct stat status;

	while (walk && (entry = fts_read(walk)))
		if (entry->fts_info == FTS_D && !lstat(entry->fts_path, &status))
			fn(status.st_ino, entry->fts_level ? entry->fts_path + strlen(*roots) : "/", context);
	if (walk)
		fts_close(walk);
}
