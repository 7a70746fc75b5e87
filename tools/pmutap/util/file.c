// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"

char *read_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t used = 0, capacity = 0;
	char *data = NULL;
	ssize_t got;

	if (fd < 0)
		return NULL;
	do {
		data = xgrow(data, &capacity, used + 4096, 1);
		got = TEMP_FAILURE_RETRY(read(fd, data + used, capacity - used - 1));
		used += got;
	} while (got > 0);
	close(fd);

	if (got < 0) {
		free(data);
		return NULL;
	}
	data[used] = '\0';
	if (size)
		*size = used;
	return data;
}

char *read_line(const char *path)
{
	char *text = read_file(path, NULL);

	if (text)
		*strchrnul(text, '\n') = '\0';
	return text;
}

long read_number(const char *path, long otherwise)
{
	char *text = read_file(path, NULL), *end;
	long number;

	if (!text)
		return otherwise;
	number = strtol(text, &end, 10);
	if (end == text)
		number = otherwise;
	free(text);
	return number;
}

int open_directory(int parent, const char *name, bool create)
{
	int fd;

	if (create && mkdirat(parent, name, 0755) && errno != EEXIST)
		return -errno;
	fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int write_all(int fd, const void *data, size_t size)
{
	const char *next = data;

	while (size) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, next, size));

		if (written < 0)
			return -errno;
		next += written;
		size -= written;
	}
	return 0;
}
