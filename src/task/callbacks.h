/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_TASK_CALLBACKS_H
#define PMUTAP_TASK_CALLBACKS_H

/* The core's memory; then its connection to CPUs and to tasks. */
int pmutap_core_init(void);
void pmutap_core_exit(void);
int pmutap_callbacks_start(void);
void pmutap_callbacks_stop(void);

#endif /* PMUTAP_TASK_CALLBACKS_H */
