/* SPDX-License-Identifier: GPL-2.0-only */
/* Translating pids, in a BPF program, to those of the recorder's pid namespace. */
#ifndef PMUTAP_BPF_PID_VIEW_H
#define PMUTAP_BPF_PID_VIEW_H

#include "bpf/maps.h"
#include "util/macros.h"

/* What a BPF program needs to give pids as this process sees them. */
__must_check int own_pid_view(struct pid_view *view);

#endif
