// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "module.h"
#include "system.h"

int module_open(const char *name)
{
	struct utsname system;
	char path[256];

	uname(&system);
	snprintf(path, sizeof(path), "/lib/modules/%s/extra/%s.ko", system.release, name);
	return must(open(path, O_RDONLY));
}

int module_try_insert(const char *name, const char *parameters)
{
	int fd = module_open(name), err = errno_of(syscall(SYS_finit_module, fd, parameters, 0));

	close(fd);
	return err;
}

void module_remove(const char *name)
{
	int patience = 300;

	while (syscall(SYS_delete_module, name, O_NONBLOCK) && errno != ENOENT) {
		if (errno != EWOULDBLOCK || !patience--)
			die("cannot remove %s: %m", name);
		sleep_ns(100 * MSEC);
	}
}
