// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <pmutap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/sysmacros.h>

#include "process/proc.h"
#include "python/build.h"
#include "tables/server.h"
#include "unwind/table.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

#define PRUNING_INTERVAL	(30 * NSEC_PER_SEC)
/* A short process may be gone before we look; then its next sample, or the next run, asks again. */
#define MAX_LOOKS		32
/* More than the module holds at once, so that a flood of them cannot keep us from the rings. */
#define MAX_AT_ONCE		64

struct table_request {
	unsigned int looks;
	bool loading;
};

struct load {
	struct job job;
	struct table_server *server;
	struct pmutap_wanted wanted;
};

/* Without @rows, this stops the module asking until the next pruning. */
static int load_rows(int device, __u64 key, const struct pmutap_rows *rows)
{
	struct pmutap_table table = {
		.size = sizeof(table),
		.rule_size = sizeof(struct pmutap_rule),
		.key = key,
		.nr_rows = rows->nr_rows,
		.nr_rules = rows->nr_rules,
		.offsets = (uintptr_t)rows->offsets,
		.choices = (uintptr_t)rows->choices,
		.rules = (uintptr_t)rows->rules,
	};

	return pmutap_table_load(device, &table);
}

static void refuse(struct table_server *server, __u64 key)
{
	load_rows(server->device, key, &(struct pmutap_rows){});
}

static enum job_result load_table(const struct job *job, const void *block, size_t size)
{
	struct pmutap_rows rows;
	int err;

	table_unpack(&rows, block, size);
	err = load_rows(job->fd, ((const struct load *)job)->wanted.key, &rows);
	return err == -ENOSPC ? JOB_OVER_LIMIT : err && err != -EEXIST ? JOB_FAILED : JOB_DONE;
}

/* Before the table, so that no walk which has that lacks Python's frames. */
static void load_interpreter(const struct job *job, Elf *elf)
{
	struct pmutap_python_layout layout;

	if (python_build_of(elf, &layout) != PYTHON_KNOWN)
		return;
	layout.key = ((const struct load *)job)->wanted.key;
	pmutap_python_load(job->fd, &layout);
}

static struct table_request *request_for(struct table_server *server, __u64 key)
{
	return dict_get(&server->requests, &key, sizeof(key), NULL);
}

static void loaded(struct job *job, enum job_result result)
{
	struct load *load = (struct load *)job;
	struct table_server *server = load->server;

	server->over_limit |= result == JOB_OVER_LIMIT;
	if (result != JOB_DONE && result != JOB_GONE)
		refuse(server, load->wanted.key);
	request_for(server, load->wanted.key)->loading = false;
	server->nr_loading--;
	free(load);
}

/* Any mapping of the file will do, since the code itself may have been moved to huge pages. */
static void consider_mapping(const struct proc_mapping *mapping, void *context)
{
	struct load *load = context;
	const struct pmutap_wanted *wanted = &load->wanted;
	struct table_subject *subject = &load->job.subject;

	if (wanted->inode != mapping->inode || wanted->major != mapping->major ||
	    wanted->minor != mapping->minor)
		return;
	*subject = (struct table_subject){
		{ wanted->tid, wanted->tid, mapping->start, mapping->end, mapping->inode },
		makedev(mapping->major, mapping->minor),
	};
	snprintf(subject->file.name, sizeof(subject->file.name), "%s", mapping->name);
}

/* A process can keep the reader of its maps waiting, so this too is left to the job. */
static bool identify(struct job *job)
{
	struct load *load = (struct load *)job;

	if (load->wanted.key == PMUTAP_KEY_VDSO)
		strcpy(job->subject.file.name, PERFDATA_VDSO_NAME);
	else
		proc_read_mappings(load->wanted.tid, load->wanted.tid, consider_mapping, load);
	return job->subject.file.name[0];
}

static void serve(struct table_server *server, const struct pmutap_wanted *wanted)
{
	struct table_request *request = request_for(server, wanted->key);
	struct load *load;

	if (request->loading || server->nr_loading == PMUTAP_MAX_TABLES)
		return;
	if (++request->looks > MAX_LOOKS) {
		refuse(server, wanted->key);
		return;
	}
	load = xmalloc(sizeof(*load));
	*load = (struct load){
		{ .identify = identify, .use = load_table, .done = loaded, .fd = server->device },
		server, *wanted,
	};
	if (server->translator)
		load->job.inspect = load_interpreter;
	request->loading = true;
	server->nr_loading++;
	jobs_add(server->jobs, &load->job);
}

void server_poll(struct table_server *server)
{
	struct pmutap_wanted wanted = { .size = sizeof(wanted) };

	for (int i = 0; i < MAX_AT_ONCE && !pmutap_table_wanted(server->device, &wanted); i++)
		serve(server, &wanted);
	if (server->translator)
		translator_poll(server->translator);
	if (now_ns() < server->next_pruning)
		return;
	pmutap_table_prune(server->device);
	dict_clear(&server->requests);
	server->next_pruning = deadline_in(PRUNING_INTERVAL);
}

int server_init(struct table_server *server, struct jobs *jobs, int device)
{
	/* The device can be polled once it has been asked about tables. */
	int err = pmutap_table_prune(device);

	*server = (struct table_server){
		.jobs = jobs,
		.device = device,
		.requests = DICT_OF(struct table_request),
		.next_pruning = deadline_in(PRUNING_INTERVAL),
	};
	if (err >= 0)
		err = epoll_ctl(jobs->epoll, EPOLL_CTL_ADD, device, &(struct epoll_event){ EPOLLIN }) ?
		      -errno : 0;
	if (err == -ENOSPC)
		return fail("your unwind tables are at their limit\nend another recording, or raise "
			    TABLE_LIMIT_FILE);
	return err ? fail("cannot serve unwind tables: %s", strerror(-err)) : 0;
}

struct translator *server_read_python(struct table_server *server, __u64 event_id)
{
	server->translator = xmalloc(sizeof(*server->translator));
	translator_init(server->translator, server->device, event_id);
	return server->translator;
}

void server_free(struct table_server *server)
{
	if (server->translator)
		translator_free(server->translator);
	free(server->translator);
	dict_clear(&server->requests);
}

bool server_warn(const struct table_server *server, const char *instead)
{
	struct pmutap_info info = { .size = sizeof(info) };

	if (server->over_limit && !pmutap_device_info(server->device, &info))
		pr_warning("unwind tables were at their limit of %s, or of %d files, so %s\nraise "
			   TABLE_LIMIT_FILE, format_size(info.max_table_bytes).text,
			   PMUTAP_MAX_TABLES, instead);
	return server->over_limit;
}
