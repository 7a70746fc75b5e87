// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kallsyms.h>
#include <linux/mman.h>

#include "encode/sideband.h"

/* These records are rare enough to be built in the scratch buffer always. */
static u64 *begin(void)
{
	return raw_cpu_read(pmutap_scratch) + 1;
}

static void submit(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
		   struct task_struct *task, u32 type, u16 misc, u64 *end)
{
	struct pmutap_ring *ring = pmutap_output_ring(&encoder->output);
	enum pmutap_outcome outcome;
	size_t size;

	if (!ring)
		return;

	end = pmutap_put_sample_id(end, encoder, tally, task);
	size = pmutap_record_seal(raw_cpu_read(pmutap_scratch), end, type, misc);
	outcome = pmutap_record_copy(encoder, ring, tally, size);
	if (outcome == PMUTAP_LOST_FULL || outcome == PMUTAP_LOST_PAUSED)
		tally->records_lost++;
}

/* Terminated, and padded with zeroes. */
static u64 *put_string(u64 *p, const char *string, size_t max_len)
{
	size_t len = strnlen(string, max_len);
	size_t words = len / sizeof(u64) + 1;

	p[words - 1] = 0;
	memcpy(p, string, len);
	return p + words;
}

void pmutap_write_comm(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
		       struct task_struct *task, const char *comm, bool exec)
{
	u64 *p = begin();

	*p++ = pmutap_encoder_ids(encoder, task);
	p = put_string(p, comm, TASK_COMM_LEN - 1);
	submit(encoder, tally, current, PERF_RECORD_COMM, exec ? PERF_RECORD_MISC_COMM_EXEC : 0, p);
}

void pmutap_write_task(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
		       u32 type, struct task_struct *task, struct task_struct *parent)
{
	union {
		u64 both;
		struct { u32 pid, tid; };
	} own = { pmutap_encoder_ids(encoder, task) }, up = { pmutap_encoder_ids(encoder, parent) };
	u64 *p = begin();

	*p++ = pmutap_pair(own.pid, up.pid);
	/* An exit names the parent process twice, as perf's does. */
	*p++ = pmutap_pair(own.tid, type == PERF_RECORD_EXIT ? up.pid : up.tid);
	*p++ = pmutap_encoder_time(encoder);
	submit(encoder, tally, current, type, 0, p);
}

static u64 *put_build_id(u64 *p, const struct pmutap_mapping *map)
{
	struct {
		u8 size;
		u8 reserved[3];
		u8 bytes[sizeof(map->build_id)];
	} id = { .size = map->build_id_size };

	memcpy(id.bytes, map->build_id, map->build_id_size);
	memcpy(p, &id, sizeof(id));
	return p + sizeof(id) / sizeof(u64);
}

void pmutap_write_mapping(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
			  const struct pmutap_mapping *map, bool mmap2, bool build_id)
{
	u16 misc = PERF_RECORD_MISC_USER;
	u64 *p = begin();

	if (!(map->prot & PROT_EXEC))
		misc |= PERF_RECORD_MISC_MMAP_DATA;

	*p++ = pmutap_encoder_ids(encoder, current);
	*p++ = map->start;
	*p++ = map->length;
	*p++ = map->offset;
	if (mmap2) {
		if (build_id && map->build_id_size) {
			misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
			p = put_build_id(p, map);
		} else {
			*p++ = pmutap_pair(MAJOR(map->dev), MINOR(map->dev));
			*p++ = map->inode;
			*p++ = map->generation;
		}
		*p++ = pmutap_pair(map->prot, map->flags);
	}
	p = put_string(p, map->name, PATH_MAX - 1);
	submit(encoder, tally, current, mmap2 ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP, misc, p);
}

void pmutap_write_cgroup(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
			 u64 id, const char *path)
{
	u64 *p = begin();

	*p++ = id;
	p = put_string(p, path, PATH_MAX - 1);
	submit(encoder, tally, current, PERF_RECORD_CGROUP, 0, p);
}

void pmutap_write_ksymbol(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
			  const struct pmutap_ksymbol *symbol)
{
	const struct {
		u32 length;
		u16 type, flags;
	} middle = {
		symbol->length, PERF_RECORD_KSYMBOL_TYPE_BPF,
		symbol->gone ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0,
	};
	u64 *p = begin();

	*p++ = symbol->address;
	memcpy(p++, &middle, sizeof(middle));
	p = put_string(p, symbol->name, KSYM_NAME_LEN - 1);
	submit(encoder, tally, current, PERF_RECORD_KSYMBOL, 0, p);
}

void pmutap_write_switch(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
			 u16 misc, struct task_struct *task, struct task_struct *other)
{
	u64 *p = begin();

	if (other)
		*p++ = pmutap_encoder_ids(encoder, other);
	submit(encoder, tally, task, other ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH,
	       misc, p);
}

void pmutap_write_throttle(struct pmutap_encoder *encoder, struct pmutap_tally *tally, u32 type)
{
	u64 *p = begin();

	*p++ = pmutap_encoder_time(encoder);
	*p++ = encoder->id;
	*p++ = tally->stream_id;
	submit(encoder, tally, current, type, 0, p);
}

void pmutap_write_read(struct pmutap_encoder *encoder, struct pmutap_tally *tally,
		       struct task_struct *task, const u64 *values, unsigned int nr_values)
{
	u64 *p = begin();

	*p++ = pmutap_encoder_ids(encoder, task);
	memcpy(p, values, nr_values * sizeof(u64));
	submit(encoder, tally, task, PERF_RECORD_READ, 0, p + nr_values);
}
