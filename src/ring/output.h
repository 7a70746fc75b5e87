/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An output connects one event to a ring, which several events may share, and to the
 * readers that wait for it.
 */
#ifndef PMUTAP_RING_OUTPUT_H
#define PMUTAP_RING_OUTPUT_H

#include <linux/fs.h>
#include <linux/irq_work.h>
#include <linux/wait.h>

#include "ring/ring.h"

struct pmutap_output {
	struct pmutap_ring __rcu *ring;		/* changed under the outputs' mutex */
	struct fasync_struct *fasync;
	bool owns_page;				/* it made the ring, so the first page shows it */
	bool signals_groups;			/* it may signal a process group */
	bool signalled;				/* signal_irq has been used */
	int signal_band;
	struct irq_work signal_irq;
	wait_queue_head_t *waiters;		/* elsewhere, since readers write to it */
	struct list_head node;			/* the outputs' mutex */
	unsigned int mappings;			/* likewise */
};

void pmutap_output_init(struct pmutap_output *output, wait_queue_head_t *waiters);
/* The output must have no ring by now, and nothing may write to it any more. */
void pmutap_output_destroy(struct pmutap_output *output);

/* A ring that this makes is near @cpu, unless that is -1. */
int pmutap_output_mmap(struct pmutap_output *output, struct vm_area_struct *vma,
		       u32 watermark, bool backward, int cpu);
/* Sends @output to the ring of @target, or to none if that is NULL. */
int pmutap_output_redirect(struct pmutap_output *output, struct pmutap_output *target);
int pmutap_output_pause(struct pmutap_output *output, bool pause);
__poll_t pmutap_output_poll(struct pmutap_output *output);

/* The ring, or NULL.  A writer has interrupts off, which serves as its RCU read-side section. */
static __always_inline struct pmutap_ring *pmutap_output_ring(const struct pmutap_output *output)
{
	return rcu_dereference_check(output->ring, irqs_disabled() || in_nmi());
}

/* These only raise an irq_work, so they are safe in an NMI and under a run queue's lock. */
void pmutap_output_wake(struct pmutap_output *output, struct pmutap_ring *ring);
void pmutap_output_signal(struct pmutap_output *output, int band);

int pmutap_outputs_init(void);
void pmutap_outputs_exit(void);

#endif /* PMUTAP_RING_OUTPUT_H */
