/* SPDX-License-Identifier: GPL-2.0-only */
/* What compat32.c expects of client32.c. */
#ifndef SELFTESTS_COMPAT32_H
#define SELFTESTS_COMPAT32_H

/* Calls of one function by itself, above the loop. */
#define CLIENT32_DEPTH	10
/* Of the loop, with about a hundred instructions each. */
#define CLIENT32_TURNS	500000

#endif /* SELFTESTS_COMPAT32_H */
