/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Numbers that the user types.  Each function returns a status (util/message.h).
 * @what is the option or variable that @text came from, for the error message.
 */
#ifndef PMUTAP_UTIL_PARSE_H
#define PMUTAP_UTIL_PARSE_H

#include <stdint.h>

#include "util/macros.h"

/* A whole number from @least to @most. */
__must_check int parse_number(const char *what, const char *text, uint64_t least, uint64_t most,
			      uint64_t *number);
/* A time such as 1.5s, 20ms or 2h.  A bare number is seconds. */
__must_check int parse_duration(const char *what, const char *text, uint64_t *ns);
/* A size such as 512K or 1.5G. */
__must_check int parse_size(const char *what, const char *text, uint64_t *bytes);
/* A percentage such as 5 or 0.5%. */
__must_check int parse_percent(const char *what, const char *text, uint64_t *millionths);

#endif
