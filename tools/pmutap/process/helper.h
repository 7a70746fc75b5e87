/* SPDX-License-Identifier: GPL-2.0-only */
/* The processes that a recorder forks to do what may hang. */
#ifndef PMUTAP_PROCESS_HELPER_H
#define PMUTAP_PROCESS_HELPER_H

/*
 * In such a child: take @name, and close every descriptor but @socket, whose new number is returned.
 * The child may outlive us, and the reader of a pipe of ours would wait for it.
 */
int helper_detach(const char *name, int socket);

#endif
