/* SPDX-License-Identifier: GPL-2.0-only */
/* The socket on which the server listens. */
#ifndef PMUTAP_SERVE_LISTENER_H
#define PMUTAP_SERVE_LISTENER_H

#include <stdbool.h>

#include "util/macros.h"

#define DEFAULT_PORT	"7463"

struct listener {
	int fd;
	const char *address;	/* as in a URL, with the port that it really has; interned */
	bool is_loopback;
};

/* @text is PORT, HOST:PORT or [HOST]:PORT.  With no host it is loopback, and with an empty one every address. */
__must_check int listener_open(struct listener *listener, const char *text);

#endif
