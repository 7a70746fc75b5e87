// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "symbols/cache_layout.h"
#include "util/alloc.h"

#define DELETED		" (deleted)"

size_t undeleted_length(const char *name)
{
	size_t length = strlen(name), rest = length - strlen(DELETED);

	return rest < length && !strcmp(name + rest, DELETED) ? rest : length;
}

struct copy_name copy_name(const struct build_id *id, const char *name, enum trust trust)
{
	uint32_t checksum = crc32_z(0, (const void *)name, undeleted_length(name));
	char hex[BUILD_ID_HEX_SIZE];
	struct copy_name result;

	snprintf(result.text, sizeof(result.text), "%s-%08x.%c", build_id_hex(id, hex), checksum,
		 '0' + trust);
	return result;
}

int copy_trust(const char *directory)
{
	char trust[2];
	int end = 0;

	if (sscanf(directory, "%*[0-9a-f]-%*8[0-9a-f].%1[0-2]%n", trust, &end) != 1 || directory[end])
		return -1;
	return *trust - '0';
}

char *copy_path(const struct build_id *id, const char *name, enum trust trust)
{
	char *dir = build_id_cache_dir(), *path = NULL;

	if (dir)
		path = xasprintf("%s/" COPIES_DIR "/%s/elf", dir, copy_name(id, name, trust).text);
	free(dir);
	return path;
}
