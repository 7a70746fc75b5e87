/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The server's main loop, and its side of HTTP.  It is one thread that never waits for a client, and it
 * samples nothing itself.  So no client can hold up another, or cost a sample.
 */
#ifndef PMUTAP_SERVE_HTTP_H
#define PMUTAP_SERVE_HTTP_H

#include "serve/listener.h"
#include "serve/pool.h"

/* Serve until a request to stop, or until @pool has ended.  @on_ready is called once it is sampling. */
__must_check int http_serve(const struct listener *listener, const char *token, struct pool *pool,
			    void (*on_ready)(void *context), void *context);

#endif
