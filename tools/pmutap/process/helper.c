// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "process/helper.h"

int helper_detach(const char *name, int socket)
{
	const int kept = STDERR_FILENO + 1;

	dup2(socket, kept);
	close_range(kept + 1, ~0U, 0);
	for (int fd = 0; fd < kept; fd++) {
		close(fd);
		open("/", O_PATH);
	}
	prctl(PR_SET_NAME, name);
	return kept;
}
