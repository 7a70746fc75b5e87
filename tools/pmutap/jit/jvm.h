/* SPDX-License-Identifier: GPL-2.0-only */
/* Asking a running HotSpot JVM to write its map, as `jcmd PID Compiler.perfmap` does. */
#ifndef PMUTAP_JIT_JVM_H
#define PMUTAP_JIT_JVM_H

#include "jit/identity.h"

/*
 * @process is a pidfd of it.  Returns whether it has written the map.  If it has not and never will,
 * *@why says so, with the cure; otherwise it may only be too early.  For a while the calling thread,
 * and no other, becomes the JVM's user.
 */
bool jvm_write_map(const struct identity *jvm, int process, const char **why);

#endif
