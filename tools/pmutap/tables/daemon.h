/* SPDX-License-Identifier: GPL-2.0-only */
/* For `pmutap run --unwind`: a process that serves tables to a client that knows nothing of them. */
#ifndef PMUTAP_TABLES_DAEMON_H
#define PMUTAP_TABLES_DAEMON_H

#include "util/macros.h"

/*
 * Start it, with a session of its own.  It lives as long as this process, and is not its child.
 * *@name, to be freed, gets the name of an abstract socket.  Whoever connects to that as our
 * user is sent a descriptor of the session.
 */
__must_check int daemon_start(char **name);

#endif
