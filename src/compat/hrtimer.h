/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COMPAT_HRTIMER_H
#define PMUTAP_COMPAT_HRTIMER_H

#include <linux/hrtimer.h>

#include "compat/kernel.h"

/* 6.13 replaced hrtimer_init(). */
#ifndef KERNEL_HAS_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer, enum hrtimer_restart (*fn)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fn;
}
#endif

#endif /* PMUTAP_COMPAT_HRTIMER_H */
