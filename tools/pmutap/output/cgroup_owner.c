// SPDX-License-Identifier: GPL-2.0-only
#include <stdbool.h>
#include <string.h>

#include "output/cgroup_owner.h"
#include "util/dict.h"
#include "util/text.h"

#define CONTAINER_ID_DIGITS	64

/* The next part of *@path, interned; or NULL. */
static const char *next_part(const char **path)
{
	const char *start = *path + strspn(*path, "/");

	*path = strchrnul(start, '/');
	return *start ? intern_printf("%.*s", (int)(*path - start), start) : NULL;
}

/* What lies between @prefix and @suffix, if @text has both. */
static const char *between(const char *text, const char *prefix, const char *suffix)
{
	size_t length = strlen(text), outer = strlen(prefix) + strlen(suffix);

	if (length <= outer || !starts_with(text, prefix) || strcmp(text + length - strlen(suffix), suffix))
		return NULL;
	return intern_printf("%.*s", (int)(length - outer), text + strlen(prefix));
}

/* "ID", or "RUNTIME-ID.scope".  conmon watches a container from outside. */
static const char *container_id(const char *part)
{
	const char *name = between(part, "", ".scope") ?: part, *dash = strrchr(name, '-') ?: strrchr(name, ':');
	const char *id = dash ? dash + 1 : name;

	if (strlen(id) != CONTAINER_ID_DIGITS || id[strspn(id, "0123456789abcdef")] || strstr(part, "-conmon-"))
		return NULL;
	return intern(id);
}

/* The outermost counts, since a container can name the cgroups inside it as it likes. */
const char *cgroup_container(const char *path)
{
	const char *part, *found = NULL;

	while (!found && (part = next_part(&path)))
		found = container_id(part) ?: between(part, "lxc.payload.", "") ?:
			between(part, "systemd-nspawn@", ".service") ?: between(part, "machine-", ".scope");
	return found;
}

const char *cgroup_unit(const char *path)
{
	const char *part, *found = NULL;

	while ((!found || starts_with(found, "user@")) && (part = next_part(&path)))
		if (between(part, "", ".service") || between(part, "", ".scope"))
			found = part;
	return found;
}
