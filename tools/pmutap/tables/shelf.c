// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tables/shelf.h"
#include "unwind/table.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"

/* Beyond this, a new table pushes out those that have not been used for a while. */
#define SHELF_BYTES	(64 << 20)
#define MAX_SHELF_BYTES	(512 << 20)
#define IDLE_TIME	(10 * NSEC_PER_SEC)
/* A file that one process could not lead us to, another may. */
#define RETRY_TIME	(30 * NSEC_PER_SEC)
/* Each takes a descriptor. */
#define MAX_FETCHES	64

struct slot {
	enum { ABSENT, COMING, PRESENT } state;
	struct pmutap_rows rows;
	void *block;
	size_t size;
	uint64_t time;		/* of its last use; without rows, of the failure */
};

struct fetch {
	struct job job;
	struct shelf *shelf;
	struct slot *slot;
};

void shelf_init(struct shelf *shelf, struct jobs *jobs, void (*changed)(void *), void *context)
{
	*shelf = (struct shelf){ changed, context, jobs, DICT_OF(struct slot) };
}

static void clear_slot(struct shelf *shelf, struct slot *slot)
{
	if (slot->block)
		munmap(slot->block, slot->size);
	shelf->bytes -= slot->size;
	*slot = (struct slot){};
}

static void drop_used_before(struct shelf *shelf, uint64_t time)
{
	struct slot *slot;

	dict_for_each(&shelf->slots, slot)
		if (slot->block && slot->time < time)
			clear_slot(shelf, slot);
}

void shelf_free(struct shelf *shelf)
{
	drop_used_before(shelf, NEVER);
	dict_clear(&shelf->slots);
}

static enum job_result hand_over(const struct job *job, const void *block, size_t size)
{
	return write_all(job->fd, block, size) ? JOB_FAILED : JOB_DONE;
}

static void fetched(struct job *job, enum job_result result)
{
	struct fetch *fetch = (struct fetch *)job;
	struct shelf *shelf = fetch->shelf;
	struct slot *slot = fetch->slot;
	off_t size = result == JOB_DONE ? lseek(job->fd, 0, SEEK_END) : 0;
	void *block = MAP_FAILED;

	*slot = (struct slot){ PRESENT, .time = now_ns() };
	if (shelf->bytes + size > SHELF_BYTES && slot->time > IDLE_TIME)
		drop_used_before(shelf, slot->time - IDLE_TIME);
	if (shelf->bytes + size <= MAX_SHELF_BYTES)
		block = mmap(NULL, size, PROT_READ, MAP_SHARED, job->fd, 0);
	if (block != MAP_FAILED) {
		slot->block = block;
		slot->size = size;
		shelf->bytes += size;
		if (!table_unpack(&slot->rows, block, size))
			slot->rows = (struct pmutap_rows){};
	}
	close(job->fd);
	free(fetch);
	shelf->nr_fetches--;
	shelf->changed(shelf->context);
}

static void start_fetch(struct shelf *shelf, struct slot *slot, const struct mapping *mapping,
			pid_t tid)
{
	const struct dso *dso = mapping->object;
	int fd = memfd_create("pmutap-table", MFD_CLOEXEC);
	struct fetch *fetch;

	*slot = (struct slot){ fd < 0 ? PRESENT : COMING, .time = now_ns() };
	if (fd < 0)
		return;
	fetch = xmalloc(sizeof(*fetch));
	*fetch = (struct fetch){ { .use = hand_over, .done = fetched, .fd = fd }, shelf, slot };
	fetch->job.subject.file = (struct mapped_file){
		tid, tid, mapping->start, mapping->end, ANY_INODE, dso->file.id
	};
	snprintf(fetch->job.subject.file.name, PATH_MAX, "%s", dso->file.path);
	shelf->nr_fetches++;
	jobs_add(shelf->jobs, &fetch->job);
}

const struct pmutap_rows *shelf_find(struct shelf *shelf, const struct mapping *mapping, pid_t tid,
				     uint64_t time)
{
	struct slot *slot = dict_get(&shelf->slots, &mapping->object, sizeof(mapping->object), NULL);

	if (slot->state == PRESENT && !slot->rows.nr_rows && time > slot->time + RETRY_TIME)
		clear_slot(shelf, slot);
	if (slot->state == ABSENT && shelf->nr_fetches < MAX_FETCHES)
		start_fetch(shelf, slot, mapping, tid);
	if (slot->rows.nr_rows)
		slot->time = now_ns();
	return slot->state == PRESENT ? &slot->rows : NULL;
}
