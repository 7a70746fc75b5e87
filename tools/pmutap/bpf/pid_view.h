/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_BPF_PID_VIEW_H
#define PMUTAP_BPF_PID_VIEW_H

#include "bpf/maps.h"

/* What a BPF program needs to give pids as this process sees them. */
struct pid_view own_pid_view(void);

#endif
