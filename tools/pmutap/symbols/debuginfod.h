/* SPDX-License-Identifier: GPL-2.0-only */
/* Getting files by their build ids from the servers that DEBUGINFOD_URLS names. */
#ifndef PMUTAP_SYMBOLS_DEBUGINFOD_H
#define PMUTAP_SYMBOLS_DEBUGINFOD_H

#include "symbols/build_id.h"

#define DEBUGINFOD_LIMIT_ENV	"PMUTAP_DEBUGINFOD_TIME"

/*
 * The path of the binary with @id or, for @debug, of its debug file, in libdebuginfod's cache; to be
 * freed.  NULL if no server has it, or the time for all such requests is up.  @name is for messages.
 */
char *debuginfod_fetch(const struct build_id *id, bool debug, const char *name);

#endif
