// SPDX-License-Identifier: GPL-2.0-only
/*
 * Other programs can move or remove the file that we are writing, or take its name.  So the
 * recorder keeps the file open, and locked if it is part of a series, and checks that a
 * name still leads to that file before renaming it.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "process/blocking_io.h"
#include "record/file_names.h"
#include "util/alloc.h"
#include "util/message.h"

/* It will hold addresses, and perhaps stacks, that others should not see. */
#define FILE_MODE	0600

/* It is the file itself that gets renamed, not a link to it such as /dev/stdout. */
static char *behind_link(const char *path)
{
	struct stat st;

	return (!lstat(path, &st) && S_ISLNK(st.st_mode) ? realpath(path, NULL) : NULL) ?:
	       xstrdup(path);
}

static bool is_locked(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	return locked;
}

static int keep_old(const char *path)
{
	char *real, *old;
	struct stat st;
	int status = 0;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return 0;
	if (is_locked(path))
		return fail("another recorder is writing a series of files as %s; name another with -o",
			    path);
	real = behind_link(path);
	old = xasprintf("%s.old", real);
	if (st.st_size && rename(real, old))
		status = fail("cannot rename %s to %s: %s", path, old, strerror(errno));
	free(old);
	free(real);
	return status;
}

static int hold(struct files *files, int fd)
{
	files->held = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (files->held < 0) {
		int err = -errno;

		close(fd);
		return err;
	}
	if (files->series)
		flock(fd, LOCK_EX | LOCK_NB);
	return fd;
}

static int create_first(struct files *files, int *fd)
{
	int status = keep_old(files->path) ?: blocking_open(files->path, FILE_MODE, fd);
	struct stat st;

	if (status || fstat(*fd, &st) || !S_ISREG(st.st_mode))
		return status;
	files->base = behind_link(files->path);
	files->current = xstrdup(files->base);
	*fd = hold(files, *fd);
	return 0;
}

static int create_next(struct files *files)
{
	int fd = open(files->base, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
	bool was_displaced = strcmp(files->current, files->base);

	free(files->current);
	if (fd >= 0 || errno != EEXIST) {
		int err = -errno;

		files->current = xstrdup(files->base);
		return fd < 0 ? err : hold(files, fd);
	}
	files->current = xasprintf("%s-XXXXXX", files->base);
	fd = mkostemp(files->current, O_CLOEXEC);
	if (fd < 0)
		return -errno;
	if (!was_displaced)
		pr_warning("something else has taken the name %s, and is left alone; the series goes on",
			   files->base);
	return hold(files, fd);
}

int files_create(struct files *files, int *fd)
{
	if (!strcmp(files->path, "-"))
		*fd = STDOUT_FILENO;
	else if (files->base)
		*fd = create_next(files);
	else
		return create_first(files, fd);
	return 0;
}

static bool is_at(const struct stat *ours, const char *path)
{
	struct stat st;

	return !lstat(path, &st) && st.st_dev == ours->st_dev && st.st_ino == ours->st_ino;
}

/* Where the file is now, to be freed, if it is still ours to rename.  Lets go of it. */
static char *find_and_release(struct files *files)
{
	char *path = xasprintf("%s.old", files->current);
	struct stat ours = {};

	fstat(files->held, &ours);
	/* That is where another recorder, such as perf, would have put it. */
	if (!is_at(&ours, path))
		path[strlen(files->current)] = '\0';
	if (!is_at(&ours, path)) {
		pr_warning("%s was %s while it was being written", files->current,
			   ours.st_nlink ? "moved" : "removed, with its samples,");
		free(path);
		path = NULL;
	}
	close(files->held);
	files->held = -1;
	return path;
}

static char *stamped_name(const char *base)
{
	struct timespec now;
	char stamp[32];

	/* In UTC, so that the names sort by age all year round. */
	clock_gettime(CLOCK_REALTIME, &now);
	strftime(stamp, sizeof(stamp), "%Y%m%d%H%M%S", gmtime(&now.tv_sec));
	return xasprintf("%s.%s%06llu", base, stamp, now.tv_nsec / NSEC_PER_USEC);
}

static void remember(struct files *files, char *name)
{
	*ARRAY_PUSH(files->kept, files->nr_kept, files->capacity) = name;
	if (files->nr_kept <= (files->limit ?: 1))
		return;
	if (files->limit)
		unlink(files->kept[0]);
	free(files->kept[0]);
	memmove(files->kept, files->kept + 1, --files->nr_kept * sizeof(*files->kept));
}

const char *files_put_aside(struct files *files)
{
	char *path = find_and_release(files), *name;

	if (!path)
		return NULL;
	name = stamped_name(files->base);
	if (rename(path, name)) {
		pr_warning("cannot rename %s to %s: %s", path, name, strerror(errno));
		free(name);
		name = NULL;
	} else {
		remember(files, name);
	}
	free(path);
	return name;
}

void files_leave(struct files *files)
{
	char *path = files->base ? find_and_release(files) : NULL;

	if (path && strcmp(path, files->base))
		pr_warning("something else has taken the name %s; our last file is %s", files->base,
			   path);
	free(path);
}
