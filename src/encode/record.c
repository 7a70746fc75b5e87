// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "encode/record.h"

DEFINE_PER_CPU(u64 *, pmutap_scratch);

void pmutap_author_add(struct pmutap_author *sum, const struct pmutap_author *author)
{
	const u64 *from = (const u64 *)author;
	u64 *to = (u64 *)sum;

	/* Every field before the stream id is a count. */
	for (size_t i = 0; i < offsetof(struct pmutap_author, stream_id) / sizeof(u64); i++)
		to[i] += READ_ONCE(from[i]);
}

u64 pmutap_ids_in(struct pid_namespace *ns, struct task_struct *task)
{
	if (!pid_alive(task))
		return pmutap_pair(-1, -1);
	return pmutap_pair(task_tgid_nr_ns(task, ns), task_pid_nr_ns(task, ns));
}

u64 *pmutap_put_sample_id(u64 *p, const struct pmutap_stream *stream,
			  const struct pmutap_author *author, struct task_struct *task)
{
	u64 type = stream->sample_id_all ? stream->sample_type : 0;

	if (type & PERF_SAMPLE_TID)
		*p++ = pmutap_stream_ids(stream, task);
	if (type & PERF_SAMPLE_TIME)
		*p++ = pmutap_stream_time(stream);
	if (type & PERF_SAMPLE_ID)
		*p++ = stream->id;
	if (type & PERF_SAMPLE_STREAM_ID)
		*p++ = author->stream_id;
	if (type & PERF_SAMPLE_CPU)
		*p++ = pmutap_pair(raw_smp_processor_id(), 0);
	if (type & PERF_SAMPLE_IDENTIFIER)
		*p++ = stream->id;
	return p;
}

void pmutap_record_wake(struct pmutap_stream *stream, struct pmutap_ring *ring)
{
	pmutap_ring_raise_watermark(ring);
	pmutap_output_wake(&stream->output, ring);
}

enum pmutap_outcome pmutap_record_copy(struct pmutap_stream *stream, struct pmutap_ring *ring,
				       const struct pmutap_author *author, size_t size)
{
	u64 lost[3 + PMUTAP_MAX_SAMPLE_ID / sizeof(u64)] = { 0, stream->id, ring->lost };
	bool paused = READ_ONCE(ring->paused);
	size_t lost_size = 0;

	if (!ring->size)
		return PMUTAP_LOST_NO_RING;

	if (ring->lost)
		lost_size = pmutap_record_seal(lost,
					       pmutap_put_sample_id(lost + 3, stream, author, current),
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
		pmutap_record_wake(stream, ring);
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
