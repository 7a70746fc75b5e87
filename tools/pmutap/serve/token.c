// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "serve/token.h"
#include "util/dict.h"
#include "util/message.h"

#define SHORTEST	16
#define LONGEST		256

static int create(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), status = 0;
	unsigned long long secret[2];

	if (fd < 0 && errno == EEXIST)
		return 0;
	if (fd < 0 || getrandom(secret, sizeof(secret), 0) != sizeof(secret) ||
	    dprintf(fd, "%016llx%016llx\n", secret[0], secret[1]) < 0)
		status = fail("cannot write a token to %s: %s; name another place with --token-file", path, strerror(errno));
	if (fd >= 0 && status)
		unlink(path);
	if (fd >= 0)
		close(fd);
	return status;
}

static int read_secret(int fd, const char *path, char text[LONGEST + 4])
{
	struct stat status;
	ssize_t size;

	if (fd < 0 || fstat(fd, &status))
		return fail("cannot read the token in %s: %s", path, strerror(errno));
	if (status.st_uid && status.st_uid != geteuid())
		return fail("%s is another user's, who would know the token; remove it, or name another with --token-file", path);
	if (status.st_mode & 0006)
		return fail("every user may open the token in %s; try: chmod o= %s", path, path);
	size = read(fd, text, LONGEST + 3);
	if (size < 0)
		return fail("cannot read the token in %s: %s", path, strerror(errno));
	while (size && isspace((unsigned char)text[size - 1]))
		size--;
	text[size] = '\0';
	for (ssize_t i = 0; i < size; i++)
		if (!isgraph((unsigned char)text[i]))
			size = 0;
	if (size < SHORTEST || size > LONGEST)
		return fail("%s must hold one word of %d to %d ASCII characters; remove it to get a new token", path,
			    SHORTEST, LONGEST);
	return 0;
}

int token_load(const char *path, const char **token)
{
	char text[LONGEST + 4];
	int fd, status;

	if (access(path, F_OK) && create(path))
		return EXIT_FAILURE;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	status = read_secret(fd, path, text);
	if (fd >= 0)
		close(fd);
	*token = status ? NULL : intern(text);
	return status;
}

bool token_matches(const char *token, const char *given)
{
	size_t length = strlen(token);
	unsigned char difference = 0;

	if (!given || strlen(given) != length)
		return false;
	for (size_t i = 0; i < length; i++)
		difference |= token[i] ^ given[i];
	return !difference;
}
