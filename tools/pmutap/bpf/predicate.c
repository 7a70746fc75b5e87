// SPDX-License-Identifier: GPL-2.0-only
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "bpf/expression.h"
#include "bpf/pid_view.h"
#include "bpf/predicate.h"
#include "util/alloc.h"
#include "util/message.h"

static __noreturn void refuse(const char *text, struct span span, const char *why)
{
	die_usage("--filter: %s\n%s", why, expression_mark(text, span));
}

/* To be freed; NULL if it is not mounted. */
static char *cgroup_root(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent *mount;
	char *root = NULL;

	if (!mounts)
		return NULL;
	while (!root && (mount = getmntent(mounts)))
		if (!strcmp(mount->mnt_type, "cgroup2"))
			root = xstrdup(mount->mnt_dir);
	endmntent(mounts);
	return root;
}

static int open_if_cgroup(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs fs;

	if (fd < 0 || (!fstatfs(fd, &fs) && fs.f_type == CGROUP2_SUPER_MAGIC))
		return fd;
	close(fd);
	return -1;
}

/* Its name is as in /proc/PID/cgroup, or else that of its directory. */
static int open_cgroup(const char *text, struct span span)
{
	char *name = xstrndup(text + span.start, span.length);
	char *root = cgroup_root(), *path;
	int fd;

	if (!root)
		refuse(text, span, "no cgroup2 is mounted; try `mount -t cgroup2 none /sys/fs/cgroup`");
	path = xasprintf("%s/%s", root, name);
	fd = open_if_cgroup(path);
	if (fd < 0)
		fd = open_if_cgroup(name);
	if (fd < 0)
		refuse(text, span, xasprintf("no such cgroup in %s; /proc/PID/cgroup names a task's",
					     root));
	free(path);
	free(root);
	free(name);
	return fd;
}

static bool tests_cgroup(const struct predicate *predicate, unsigned int index)
{
	return predicate->rules.rule[index].field == FIELD_CGROUP;
}

void predicate_compile(struct predicate *predicate, const char *text)
{
	struct expression expression = {};

	if (text && !expression_parse(&expression, text))
		refuse(text, expression.error_at, expression.error);

	predicate->rules = expression.rules;
	for (unsigned int i = 0; i < predicate->rules.count; i++)
		if (tests_cgroup(predicate, i))
			predicate->cgroup[i] = open_cgroup(text, expression.value[i]);
	predicate->view = own_pid_view();
}

void predicate_release(struct predicate *predicate)
{
	for (unsigned int i = 0; i < predicate->rules.count; i++)
		if (tests_cgroup(predicate, i))
			close(predicate->cgroup[i]);
}

void predicate_set_cgroups(const struct predicate *predicate, const struct bpf_map *map)
{
	for (__u32 i = 0; i < predicate->rules.count; i++)
		if (tests_cgroup(predicate, i) &&
		    bpf_map__update_elem(map, &i, sizeof(i), &predicate->cgroup[i], sizeof(int), BPF_ANY))
			die("--filter: the kernel does not take the cgroup: %s", strerror(errno));
}
