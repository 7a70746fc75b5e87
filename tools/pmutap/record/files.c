// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "record/files.h"
#include "record/outlet.h"
#include "util/alloc.h"
#include "util/message.h"

/* Move the file itself, not a link to it such as /dev/stdout.  Returns its new name. */
static char *add_suffix(const char *path, const char *suffix)
{
	struct stat st;
	char *real = !lstat(path, &st) && S_ISLNK(st.st_mode) ? realpath(path, NULL) : NULL;
	char *name = xasprintf("%s.%s", real ?: path, suffix);

	if (rename(real ?: path, name))
		die("cannot rename %s to %s: %s", path, name, strerror(errno));
	free(real);
	return name;
}

int files_create(const struct files *files)
{
	struct stat st;

	if (!strcmp(files->path, "-"))
		return STDOUT_FILENO;
	if (!stat(files->path, &st) && S_ISREG(st.st_mode) && st.st_size)
		free(add_suffix(files->path, "old"));
	/* It will hold addresses, and perhaps stacks, that others should not see. */
	return outlet_open(files->path, 0600);
}

const char *files_put_aside(struct files *files)
{
	struct timespec now;
	char stamp[48];
	size_t length;

	/* In UTC, so that the names sort by age all year round. */
	clock_gettime(CLOCK_REALTIME, &now);
	length = strftime(stamp, sizeof(stamp), "%Y%m%d%H%M%S", gmtime(&now.tv_sec));
	snprintf(stamp + length, sizeof(stamp) - length, "%06llu", now.tv_nsec / NSEC_PER_USEC);
	*ARRAY_PUSH(files->kept, files->nr_kept, files->capacity) = add_suffix(files->path, stamp);

	if (files->nr_kept > (files->limit ?: 1)) {
		if (files->limit)
			unlink(files->kept[0]);
		free(files->kept[0]);
		memmove(files->kept, files->kept + 1, --files->nr_kept * sizeof(*files->kept));
	}
	return files->kept[files->nr_kept - 1];
}
