// SPDX-License-Identifier: GPL-2.0-only
// links: cli
/* Serve unwind tables, as the recorder does, to the session that is standard input. */
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "tables/tables.h"

int main(void)
{
	struct tables *tables;

	if (tables_new(&tables, dup(STDIN_FILENO), NULL, 0, false))
		return EXIT_FAILURE;
	for (;;) {
		tables_poll(tables);
		poll(&(struct pollfd){ tables_fd(tables), POLLIN }, 1, -1);
	}
}
