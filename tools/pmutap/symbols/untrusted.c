// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "symbols/range_map.h"
#include "symbols/untrusted.h"
#include "util/alloc.h"
#include "util/message.h"

#define KALLSYMS	"/proc/kallsyms"
#define MAX_LINKS	40

bool is_kernel_interface(const struct statfs *system)
{
	static const uint32_t magics[] = {
		PROC_SUPER_MAGIC, SYSFS_MAGIC, DEBUGFS_MAGIC, TRACEFS_MAGIC, SECURITYFS_MAGIC,
		CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC, EFIVARFS_MAGIC, BPF_FS_MAGIC, SELINUX_MAGIC,
		SMACK_MAGIC, RDTGROUP_SUPER_MAGIC, XENFS_SUPER_MAGIC, NSFS_MAGIC, ANON_INODE_FS_MAGIC,
	};

	for (size_t i = 0; i < ARRAY_SIZE(magics); i++)
		if ((uint32_t)system->f_type == magics[i])
			return true;
	return false;
}

static void warn_without_proc(void)
{
	static bool warned;

	if (warned || !access("/proc/self/fd", F_OK))
		return;
	pr_warning("no symbols can be read, since files are opened safely through /proc/self; mount /proc for this pid namespace");
	warned = true;
}

/* What was checked through the handle is what gets opened, whatever has become of its path. */
FILE *open_handle(int handle)
{
	struct statfs system;
	struct stat status;
	FILE *file = NULL;

	if (handle < 0)
		return NULL;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode) && !fstatfs(handle, &system) &&
	    !is_kernel_interface(&system)) {
		char *path = xasprintf("/proc/self/fd/%d", handle);
		/* Without O_NONBLOCK, the file's owner could hold us up with a lease. */
		int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

		if (fd < 0 && errno == ENOENT)
			warn_without_proc();
		file = fd < 0 ? NULL : fdopen(fd, "r");
		free(path);
	}
	close(handle);
	return file;
}

FILE *open_regular(const char *path)
{
	return open_handle(open(path, O_PATH | O_CLOEXEC));
}

static bool is_ours(const struct stat *status)
{
	return !status->st_uid || status->st_uid == geteuid();
}

FILE *open_unless_planted(const char *path, bool *planted)
{
	int handle = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	*planted = false;
	if (handle < 0 || fstat(handle, &status) || !S_ISLNK(status.st_mode))
		return open_handle(handle);
	close(handle);
	/* /tmp is sticky, so nobody else can replace a link of ours. */
	*planted = !is_ours(&status);
	return *planted ? NULL : open_regular(path);
}

FILE *open_kallsyms(const char *path)
{
	struct stat given, real;
	struct statfs system;

	/* It has the same inode number in every mount of /proc. */
	if (!statfs(path, &system) && system.f_type == PROC_SUPER_MAGIC && !stat(path, &given) &&
	    !stat(KALLSYMS, &real) && given.st_ino == real.st_ino)
		return fopen(KALLSYMS, "re");
	return open_regular(path);
}

static bool others_can_rename_in(const struct stat *directory)
{
	bool own_group = !directory->st_gid || directory->st_gid == getegid();

	return !(directory->st_mode & S_ISVTX) &&
	       (directory->st_mode & (own_group ? 0002 : 0022));
}

static bool is_settled(const char *path, struct stat *status)
{
	struct statfs system;

	return !lstat(path, status) && is_ours(status) && !statfs(path, &system) &&
	       !is_kernel_interface(&system) &&
	       !(S_ISDIR(status->st_mode) && others_can_rename_in(status));
}

/* @link with its target in its place, and @rest after it; to be freed, or NULL. */
static char *follow(const char *link, const char *rest)
{
	char target[PATH_MAX] = {};

	if (readlink(link, target, sizeof(target) - 1) <= 0)
		return NULL;
	return xasprintf("%.*s%s%s", *target == '/' ? 0 : (int)(basename(link) - link), link, target,
			 rest);
}

static bool leads_to_settled_file(const char *path, int links, bool may_be_absent)
{
	char *prefix = xstrdup(path), *end = prefix, *target = NULL;
	bool settled = *path == '/' && links < MAX_LINKS;
	struct stat status = {};

	while (settled && *end && !S_ISLNK(status.st_mode)) {
		end = strchrnul(end + 1, '/');
		*end = '\0';
		/* @status is still that of its directory, in which a sticky bit is no help here. */
		if (may_be_absent && !(status.st_mode & 0022) && lstat(prefix, &status) && errno == ENOENT) {
			free(prefix);
			return true;
		}
		settled = is_settled(prefix, &status);
		if (settled && S_ISLNK(status.st_mode))
			target = follow(prefix, path + (end - prefix));
		*end = path[end - prefix];
	}
	settled = target ? leads_to_settled_file(target, links + 1, may_be_absent) :
			   settled && S_ISREG(status.st_mode);
	free(target);
	free(prefix);
	return settled;
}

bool is_settled_file(const char *path)
{
	return leads_to_settled_file(path, 0, false);
}

bool is_settled_or_absent(const char *path)
{
	return leads_to_settled_file(path, 0, true);
}

/* The fault comes from reading a mapping, so never while this is being changed. */
static struct range_map mapped_files;

static void on_bus_error(int number, siginfo_t *info, void *context)
{
	static const char warning[] =
		"pmutap: warning: a binary was cut short while it was read, so names may be missing; run this again\n";
	uintptr_t page = (uintptr_t)info->si_addr & -(uintptr_t)getpagesize();
	const struct mapping *file = range_map_find(&mapped_files, (uintptr_t)info->si_addr);
	static bool warned;

	if (info->si_code != BUS_ADRERR || !file ||
	    mmap((void *)page, getpagesize(), PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS,
		 -1, 0) == MAP_FAILED) {
		signal(SIGBUS, SIG_DFL);
		raise(SIGBUS);
	} else if (!warned) {
		warned = write(STDERR_FILENO, warning, strlen(warning)) > 0;
	}
}

void survive_truncation(const void *start, size_t size)
{
	struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };

	if (!mapped_files.root)
		sigaction(SIGBUS, &action, NULL);
	range_map_insert(&mapped_files, &(struct mapping){ (uintptr_t)start, (uintptr_t)start + size });
}
