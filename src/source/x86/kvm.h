/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether KVM would take the counters from under us. */
#ifndef PMUTAP_SOURCE_X86_KVM_H
#define PMUTAP_SOURCE_X86_KVM_H

#include <linux/types.h>

/* Whether KVM is loaded, and set to hand the PMU to its guests.  Sleeps, and is serialised. */
bool pmutap_kvm_may_take_pmu(void);

#endif /* PMUTAP_SOURCE_X86_KVM_H */
