// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whatever a name leads to is first opened with O_PATH ("pinned"), which neither wakes the
 * writer of a FIFO nor calls a device's driver.  The file is checked through that
 * descriptor and then opened through it, so nobody can swap in another file between the
 * two.
 */
#include <elf.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cache/mapped_file.h"
#include "process/proc.h"
#include "symbols/untrusted.h"
#include "util/alloc.h"

struct search {
	const struct mapped_file *file;
	struct opened_file *found;
	bool done;
};

static bool is_one_of_us(uid_t user)
{
	const char *caller = getenv("SUDO_UID");

	return !user || user == geteuid() || (caller && user == strtoul(caller, NULL, 10));
}

static bool is_foreign(const struct stat *status, const struct statfs *fs)
{
	/* A FUSE server names any owner that it likes. */
	return !is_one_of_us(status->st_uid) || fs->f_type == FUSE_SUPER_MAGIC ||
	       (status->st_nlink && status->st_mode & 0002);
}

static bool open_pinned(int pin, const struct mapped_file *file, struct opened_file *found)
{
	struct stat *status = &found->status;
	struct statfs fs;
	char path[32];

	if (fstat(pin, status) || !S_ISREG(status->st_mode) ||
	    (status->st_size < sizeof(Elf32_Ehdr) && !file->may_be_empty) ||
	    (!file->id.size && file->inode != ANY_INODE && status->st_ino != file->inode) ||
	    fstatfs(pin, &fs) || is_kernel_interface(&fs))
		return false;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", pin);
	/* Without O_NONBLOCK, the owner's lease would hold us up. */
	found->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (found->fd < 0)
		return false;
	found->trust = is_foreign(status, &fs) ? TRUST_FOREIGN : TRUST_OWNER;
	build_id_of_fd(found->fd, &found->id);
	if (!file->id.size || (found->id.size && build_id_equal(&file->id, &found->id)))
		return true;
	close(found->fd);
	return false;
}

/* Closes @pin, which may be the result of a call that failed. */
static bool try_pin(int pin, const struct mapped_file *file, struct opened_file *found)
{
	bool good;

	if (pin < 0)
		return false;
	good = open_pinned(pin, file, found);
	close(pin);
	return good;
}

/* The kernel's name for a file has no links in it, so one that we meet was put there since. */
static bool try_under(const char *root, const struct mapped_file *file, struct opened_file *found)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS,
	};
	int dir = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC), pin;
	char *name;

	if (dir < 0)
		return false;
	name = xstrndup(file->name, undeleted_length(file->name));
	pin = syscall(SYS_openat2, dir, name, &how, sizeof(how));
	free(name);
	close(dir);
	return try_pin(pin, file, found);
}

bool open_by_name(const struct mapped_file *file, struct opened_file *found)
{
	if (!try_under("/", file, found))
		return false;
	if (found->trust == TRUST_OWNER)
		found->trust = TRUST_HOST;
	return true;
}

static void try_root_of(pid_t task, void *context)
{
	struct search *search = context;
	char root[32];

	snprintf(root, sizeof(root), "/proc/%d/root", task);
	search->done = search->done || try_under(root, search->file, search->found);
}

/* @path is one of the links in /proc that lead straight to a file. */
static void try_link(struct search *search, const char *path)
{
	search->done = search->done ||
		       try_pin(open(path, O_PATH | O_CLOEXEC), search->file, search->found);
}

static void try_descriptor(int number, void *context)
{
	struct search *search = context;
	const char *name = search->file->name;
	char path[64], target[PATH_MAX];
	ssize_t length;

	snprintf(path, sizeof(path), "/proc/%u/fd/%d", search->file->tid, number);
	length = search->done ? 0 : readlink(path, target, sizeof(target));
	if (length >= (ssize_t)undeleted_length(name) &&
	    !memcmp(target, name, undeleted_length(name)))
		try_link(search, path);
}

bool open_through_process(const struct mapped_file *file, struct opened_file *found)
{
	struct search search = { file, found };
	char path[80];

	snprintf(path, sizeof(path), "/proc/%u/map_files/%llx-%llx", file->tid, file->start,
		 file->end);
	try_link(&search, path);
	/* That takes privilege; these do not. */
	try_root_of(file->tid, &search);
	snprintf(path, sizeof(path), "/proc/%u/exe", file->tid);
	try_link(&search, path);
	snprintf(path, sizeof(path), "/proc/%u/fd", file->tid);
	if (!search.done)
		proc_for_each(path, try_descriptor, &search);
	return search.done;
}

bool open_in_any_root(const struct mapped_file *file, struct opened_file *found)
{
	struct search search = { file, found };

	proc_for_each("/proc", try_root_of, &search);
	return search.done;
}
