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

static int refuse(const char *text, struct span span, const char *why)
{
	char *marked = expression_mark(text, span);

	pr_error("--filter: %s\n%s", why, marked);
	free(marked);
	return EXIT_USAGE;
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
static int open_cgroup(const char *text, struct span span, int *fd)
{
	char *root = cgroup_root(), *name, *path;
	int status = 0;

	if (!root)
		return refuse(text, span,
			      "no cgroup2 is mounted; try `mount -t cgroup2 none /sys/fs/cgroup`");
	name = xstrndup(text + span.start, span.length);
	path = xasprintf("%s/%s", root, name);
	*fd = open_if_cgroup(path);
	if (*fd < 0)
		*fd = open_if_cgroup(name);
	if (*fd < 0) {
		char *why = xasprintf("no such cgroup in %s; /proc/PID/cgroup names a task's", root);

		status = refuse(text, span, why);
		free(why);
	}
	free(path);
	free(root);
	free(name);
	return status;
}

static bool tests_cgroup(const struct predicate *predicate, unsigned int index)
{
	return predicate->rules.rule[index].field == FIELD_CGROUP;
}

int predicate_compile(struct predicate *predicate, const char *text)
{
	struct expression expression = {};
	int status = 0;

	if (text && !expression_parse(&expression, text))
		return refuse(text, expression.error_at, expression.error);
	predicate->rules = expression.rules;
	memset(predicate->cgroup, -1, sizeof(predicate->cgroup));
	for (unsigned int i = 0; !status && i < predicate->rules.count; i++)
		if (tests_cgroup(predicate, i))
			status = open_cgroup(text, expression.value[i], &predicate->cgroup[i]);
	return status ?: own_pid_view(&predicate->view);
}

void predicate_release(struct predicate *predicate)
{
	for (unsigned int i = 0; i < predicate->rules.count; i++)
		if (predicate->cgroup[i] >= 0)
			close(predicate->cgroup[i]);
}

int predicate_set_cgroups(const struct predicate *predicate, const struct bpf_map *map)
{
	for (__u32 i = 0; i < predicate->rules.count; i++) {
		const int *fd = &predicate->cgroup[i];

		if (tests_cgroup(predicate, i) &&
		    bpf_map__update_elem(map, &i, sizeof(i), fd, sizeof(*fd), BPF_ANY))
			return fail("--filter: the kernel does not take the cgroup: %s",
				    strerror(errno));
	}
	return 0;
}
