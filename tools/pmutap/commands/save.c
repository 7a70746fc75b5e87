// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/die.h"
#include "commands/save.h"

void refuse_to_overwrite(const struct path_list *recordings, const char *path)
{
	struct stat in, out;

	for (size_t i = 0; path && i < recordings->count; i++) {
		const char *input = recordings->paths[i];

		if (strcmp(input, "-") ? stat(input, &in) : fstat(STDIN_FILENO, &in))
			continue;
		if (S_ISREG(in.st_mode) && !stat(path, &out) && in.st_dev == out.st_dev && in.st_ino == out.st_ino)
			die_usage("%s is the recording itself; give -o another name", path);
	}
}

void write_export(struct export *export, int (*write)(const struct export *export), const char *path)
{
	const char *name = path ?: "standard output";

	export->out = path ? fopen(path, "we") : stdout;
	if (!export->out)
		die("cannot create %s: %s", name, strerror(errno));
	exit_if_failed(write(export));
	if (fflush(export->out) || ferror(export->out) || (path && fclose(export->out)))
		die("cannot write %s: %s", name, strerror(errno));
}
