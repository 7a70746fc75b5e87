// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "encode/record.h"

DEFINE_PER_CPU(u64 *, pmutap_scratch);

void pmutap_tally_add(struct pmutap_tally *sum, const struct pmutap_tally *tally)
{
	const u64 *from = (const u64 *)tally;
	u64 *to = (u64 *)sum;

	/* Every field before the stream id is a count. */
	for (size_t i = 0; i < offsetof(struct pmutap_tally, stream_id) / sizeof(u64); i++)
		to[i] += READ_ONCE(from[i]);
}

u64 pmutap_ids_in(struct pid_namespace *ns, struct task_struct *task)
{
	if (!pid_alive(task))
		return pmutap_pair(-1, -1);
	return pmutap_pair(task_tgid_nr_ns(task, ns), task_pid_nr_ns(task, ns));
}

u64 *pmutap_put_sample_id(u64 *p, const struct pmutap_encoder *encoder,
			  const struct pmutap_tally *tally, struct task_struct *task)
{
	u64 type = encoder->sample_id_all ? encoder->sample_type : 0;

	if (type & PERF_SAMPLE_TID)
		*p++ = pmutap_encoder_ids(encoder, task);
	if (type & PERF_SAMPLE_TIME)
		*p++ = pmutap_encoder_time(encoder);
	if (type & PERF_SAMPLE_ID)
		*p++ = encoder->id;
	if (type & PERF_SAMPLE_STREAM_ID)
		*p++ = tally->stream_id;
	if (type & PERF_SAMPLE_CPU)
		*p++ = pmutap_pair(raw_smp_processor_id(), 0);
	if (type & PERF_SAMPLE_IDENTIFIER)
		*p++ = encoder->id;
	return p;
}

void pmutap_record_wake(struct pmutap_encoder *encoder, struct pmutap_ring *ring)
{
	pmutap_ring_raise_watermark(ring);
	pmutap_output_wake(&encoder->output, ring);
}

enum pmutap_outcome pmutap_record_copy(struct pmutap_encoder *encoder, struct pmutap_ring *ring,
				       const struct pmutap_tally *tally, size_t size)
{
	u64 lost[3 + PMUTAP_MAX_SAMPLE_ID / sizeof(u64)] = { 0, encoder->id, ring->lost };
	bool paused = READ_ONCE(ring->paused);
	size_t lost_size = 0;

	if (!ring->size)
		return PMUTAP_LOST_NO_RING;

	if (ring->lost)
		lost_size = pmutap_record_seal(lost,
					       pmutap_put_sample_id(lost + 3, encoder, tally, current),
					       PERF_RECORD_LOST, 0);
	if (paused || !pmutap_ring_has_room(ring, lost_size + size)) {
		pmutap_ring_drop(ring);
		return paused ? PMUTAP_LOST_PAUSED : PMUTAP_LOST_FULL;
	}

	/* In memory the LOST record comes first, whichever way the ring grows. */
	if (lost_size && !ring->backward)
		pmutap_ring_copy(ring, lost, lost_size);
	pmutap_ring_copy(ring, raw_cpu_read(pmutap_scratch), size);
	if (lost_size && ring->backward)
		pmutap_ring_copy(ring, lost, lost_size);
	ring->lost = 0;

	if (pmutap_ring_past_watermark(ring))
		pmutap_record_wake(encoder, ring);
	return PMUTAP_DELIVERED;
}

int pmutap_record_prepare_cpu(unsigned int cpu)
{
	u64 **scratch = per_cpu_ptr(&pmutap_scratch, cpu);

	if (!*scratch)
		*scratch = kvmalloc_node(PMUTAP_MAX_RECORD, GFP_KERNEL, cpu_to_node(cpu));
	return *scratch ? 0 : -ENOMEM;
}

void pmutap_record_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		kvfree(per_cpu(pmutap_scratch, cpu));
}
