/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Connects the module to what tasks and CPUs do.  hook/ and cpu/ include nothing above
 * them, so they are handed their callbacks from here.
 */
#ifndef PMUTAP_TASK_CALLBACKS_H
#define PMUTAP_TASK_CALLBACKS_H

int pmutap_callbacks_start(void);
/* Every event is closed.  Returns once no callback, nor any work that one began, is running. */
void pmutap_callbacks_stop(void);

#endif /* PMUTAP_TASK_CALLBACKS_H */
