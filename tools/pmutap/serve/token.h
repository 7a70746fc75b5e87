/* SPDX-License-Identifier: GPL-2.0-only */
/* The secret that a client must show. */
#ifndef PMUTAP_SERVE_TOKEN_H
#define PMUTAP_SERVE_TOKEN_H

#include <stdbool.h>

#include "util/macros.h"

/* Read it from @path.  If there is no such file, make one with a new token. */
__must_check int token_load(const char *path, const char **token);
/* It takes as long however much of @given is right.  @given may be NULL. */
bool token_matches(const char *token, const char *given);

#endif
