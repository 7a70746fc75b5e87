/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A CPU cannot send itself an NMI at a set time.  So for the NMI clock, other CPUs
 * watch its deadline and send the NMI.  Those CPUs are its pacers.
 */
#ifndef PMUTAP_SOURCE_X86_PACER_H
#define PMUTAP_SOURCE_X86_PACER_H

#include <linux/limits.h>
#include <linux/types.h>

struct pmutap_request;

#define PMUTAP_NEVER	U64_MAX

/*
 * For the owner of a CPU: ask for an NMI once local_clock() reaches @deadline,
 * and to be looked at often enough for a meter of this @period.  Both are
 * PMUTAP_NEVER if nothing runs.  The deadline after that is expected no sooner than
 * @next_period later.  Safe in an NMI.
 */
void pmutap_pacer_post(u64 deadline, u64 period, u64 next_period);
/* A meter starts or stops. */
void pmutap_pacer_note_change(u64 now);
/* Makes the pacers poll often enough, after a post of a shorter period.  Not in an NMI. */
void pmutap_pacer_summon(void);

/* Whether a pacer has sent this CPU an NMI.  It sends no other until that is acknowledged. */
bool pmutap_pacer_is_calling(void);
void pmutap_pacer_acknowledge(void);

/* When a pacer last found this CPU idle past its deadline and sent nothing, by local_clock(). */
u64 pmutap_pacer_slept_until(void);

/*
 * One get and one put for each event; @chosen is whether its request named
 * pacers.  These sleep and are serialised.
 */
int pmutap_pacer_get(struct pmutap_request *req);
void pmutap_pacer_put(bool chosen);

void pmutap_pacer_cpu_up(void);
void pmutap_pacer_cpu_down(void);
void pmutap_pacer_init(void);
void pmutap_pacer_exit(void);

#endif /* PMUTAP_SOURCE_X86_PACER_H */
