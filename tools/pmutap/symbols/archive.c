// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/archive.h"
#include "symbols/elf_copy.h"
#include "util/macros.h"

#define SMALLEST_PAGE	4096
#define MAX_ARCHIVE	(4LL << 30)
#define MAX_MEMBER	(1LL << 30)
#define MAX_MEMBERS	1024

static bool starts_elf(int fd, off_t at)
{
	char magic[SELFMAG];

	return pread(fd, magic, sizeof(magic), at) == sizeof(magic) && !memcmp(magic, ELFMAG, SELFMAG);
}

/* Each is taken to reach as far as the next. */
void archive_list(int fd, struct range_table *members)
{
	struct stat status;

	if (fstat(fd, &status) || status.st_size > MAX_ARCHIVE || starts_elf(fd, 0))
		return;
	for (off_t at = SMALLEST_PAGE; at < status.st_size && members->count < MAX_MEMBERS; at += SMALLEST_PAGE) {
		if (!starts_elf(fd, at))
			continue;
		if (members->count)
			members->ranges[members->count - 1].end = at;
		range_table_add(members, at, status.st_size);
	}
	range_table_sort(members);
}

Elf *archive_open(int fd, const struct range *member)
{
	size_t size = min(member->end - member->start, MAX_MEMBER);
	char *bytes = malloc(size);
	Elf *elf = bytes && pread(fd, bytes, size, member->start) == size ? elf_of_bytes(bytes, size) : NULL;

	free(bytes);
	return elf;
}
