/* SPDX-License-Identifier: GPL-2.0-only */
/* Telling the rest of the module when CPUs go offline or are suspended, and when they return. */
#ifndef PMUTAP_CPU_POWER_H
#define PMUTAP_CPU_POWER_H

#include <linux/types.h>

/**
 * struct pmutap_power_ops - what to do as CPUs come and go
 * @prepare: allocate for a CPU that is coming online.  May sleep and fail.
 * @online: this CPU runs tasks from now on
 * @up: its counters and timers may be used; follows @online, or a resume
 * @down: they may not; precedes @offline, or a suspend
 * @offline: this CPU is going, and will be back by itself if @suspending
 * @dead: that CPU has stopped.  No command is sent to it before this returns.
 *
 * All but @prepare and @dead are called by the CPU's owner.
 */
struct pmutap_power_ops {
	int (*prepare)(unsigned int cpu);
	void (*online)(void);
	void (*up)(void);
	void (*down)(void);
	void (*offline)(bool suspending);
	void (*dead)(unsigned int cpu);
};

/*
 * Keeps a suspend from starting, until the release.  Returns false, and holds nothing,
 * if one has started already.  Do not call it under cpus_read_lock().
 */
bool pmutap_power_hold(void);
void pmutap_power_release(void);

int pmutap_power_init(const struct pmutap_power_ops *ops);
void pmutap_power_exit(void);

#endif /* PMUTAP_CPU_POWER_H */
