// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "capture/bpf_symbols.h"
#include "capture/sideband.h"
#include "perfdata/record.h"
#include "process/cgroup.h"
#include "process/proc.h"
#include "symbols/machine.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/message.h"

/* After a loss, looking at /proc takes at most one part in this many of our time. */
#define RECOVERY_SHARE	5

/* Where records are going, and for a snapshot the process that it has reached. */
struct pass {
	struct sideband *sideband;
	struct bytes *out;
	bool suspect;		/* records may have been lost */
	uint64_t time;		/* of the records that we make; zero comes before any other */
	pid_t pid, tid;
	bool has_maps;
	size_t unreadable;
	struct proc_mapping before, held;	/* see describe_line() */
};

int sideband_init(struct sideband *sideband, const struct sampler *sampler,
		  const struct target *target, enum cache_policy policy)
{
	struct collector_settings settings = {
		sampler->events->ids[0], sampler->events->attr.sample_type & PERF_SAMPLE_CALLCHAIN,
		sampler->events->attr.clockid,
	};
	int status;

	*sideband = (struct sideband){ .sampler = sampler, .target = target };
	status = binaries_init(&sideband->binaries, policy);
	if (status)
		return status;
	collector_init(&sideband->collector, &settings, target, !sampler->spares_jvms);
	tracked_pids_init(&sideband->tracked, target);
	overrun_init(&sideband->overrun, settings.clock);
	return 0;
}

static bool has_identifier(const struct sideband *sideband)
{
	return sideband->sampler->events->attr.sample_type & PERF_SAMPLE_IDENTIFIER;
}

/* Every record passes here, as the last thing in @out. */
static void accept_record(struct sideband *sideband, struct bytes *out,
			  struct perf_event_header *record)
{
	/* The sample_id ends with the time, the CPU, and perhaps the event's id. */
	__u64 *end = (__u64 *)(out->data + out->size) - has_identifier(sideband);

	if (has_identifier(sideband))
		*end = sideband->sampler->events->ids[0];
	collector_note(&sideband->collector, record, end[-2]);
	if (record->type == PERF_RECORD_MMAP2)
		binaries_note(&sideband->binaries, (void *)record);
	else if (record->type == PERF_RECORD_COMM)
		tracked_pids_add(&sideband->tracked, ((struct perfdata_comm *)record)->pid);
	else if (record->type == PERF_RECORD_FORK)
		tracked_pids_add(&sideband->tracked, ((struct perfdata_task *)record)->pid);
}

static int take_record(const struct perf_event_header *record, void *context)
{
	struct pass *pass = context;

	/* A reader would take these for lost samples; the gap_stats has them. */
	if (record->type == PERF_RECORD_LOST) {
		pass->sideband->overrun.reported += ((const struct perfdata_lost *)record)->lost;
		pass->suspect = true;
	} else {
		accept_record(pass->sideband, pass->out, bytes_add(pass->out, record, record->size));
	}
	return 0;
}

/* End a record of our own. */
static struct perf_event_header *end_with_sample_id(const struct sideband *sideband,
						    struct bytes *out, size_t start, uint64_t at)
{
	struct {
		__u32 pid, tid;
		__u64 time;
		__u32 cpu, reserved;
	} sample_id = { .time = at };

	bytes_add(out, &sample_id, sizeof(sample_id));
	if (has_identifier(sideband))
		bytes_add(out, sideband->sampler->events->ids, sizeof(__u64));
	return record_end(out, start);
}

static void end_with_name(const struct pass *pass, size_t start, const char *name)
{
	bytes_add_name(pass->out, name, sizeof(__u64));
	accept_record(pass->sideband, pass->out,
		      end_with_sample_id(pass->sideband, pass->out, start, pass->time));
}

void sideband_add_lost(const struct sideband *sideband, struct bytes *out, uint64_t count)
{
	struct perfdata_lost lost = { .id = sideband->sampler->events->ids[0], .lost = count };

	end_with_sample_id(sideband, out,
			   record_begin(out, PERF_RECORD_LOST, 0, &lost, sizeof(lost)), 0);
}

static void list_kernel_build_ids(const struct kernel_layout *kernel, size_t first,
				  struct bytes *out)
{
	for (size_t i = first; i < kernel->count; i++)
		if (kernel->parts[i].id.size)
			add_build_id_record(out, PERF_RECORD_MISC_KERNEL, kernel->parts[i].name,
					    kernel->parts[i].id.bytes, kernel->parts[i].id.size);
}

void sideband_list_build_ids(const struct sideband *sideband, struct bytes *out)
{
	list_kernel_build_ids(&sideband->kernel, 0, out);
	binaries_list(&sideband->binaries, out);
}

void sideband_save_kernel(struct sideband *sideband)
{
	const struct kernel_layout *kernel = &sideband->kernel;
	char *stamp = kernel_layout_stamp(kernel);

	if (kernel->count && kernel->parts->id.size)
		binaries_save_kallsyms(&sideband->binaries, &kernel->parts->id, stamp);
	free(stamp);
}

static void describe_kernel_parts(const struct pass *pass, size_t first)
{
	const struct kernel_layout *kernel = &pass->sideband->kernel;

	list_kernel_build_ids(kernel, first, pass->out);
	for (size_t i = first; i < kernel->count; i++) {
		const struct kernel_part *part = &kernel->parts[i];
		char *name = xasprintf("%s%s", part->name, i ? "" : kernel->symbol);
		struct perfdata_mmap map = {
			.pid = -1,
			.start = part->start,
			.len = part->size,
			.pgoff = i ? 0 : part->start,
		};

		end_with_name(pass, record_begin(pass->out, PERF_RECORD_MMAP,
						 PERF_RECORD_MISC_KERNEL, &map, sizeof(map)), name);
		free(name);
	}
}

static void describe_bpf_function(__u64 start, __u32 size, const char *name, void *context)
{
	struct perfdata_ksymbol symbol = {
		.start = start,
		.len = size,
		.type = PERF_RECORD_KSYMBOL_TYPE_BPF,
	};
	const struct pass *pass = context;

	end_with_name(pass, record_begin(pass->out, PERF_RECORD_KSYMBOL, 0, &symbol, sizeof(symbol)),
		      name);
}

static void describe_kernel(struct pass *pass)
{
	struct kernel_layout *kernel = &pass->sideband->kernel;

	kernel_layout_free(kernel);
	kernel_layout_read(kernel);
	if (!kernel->count && !pass->sideband->described)
		pr_warning("the kernel hides its addresses, so its functions will have no names\n%s",
			   "to mend it: " KERNEL_HIDDEN_CURE);
	describe_kernel_parts(pass, 0);
	pass->sideband->last_program = programs_for_each(0, describe_bpf_function, pass);
}

void sideband_read_modules(struct sideband *sideband, struct bytes *out)
{
	struct pass pass = { .sideband = sideband, .out = out };
	size_t known = sideband->kernel.count;

	kernel_layout_update(&sideband->kernel);
	describe_kernel_parts(&pass, known);
	/* The rings tell only of the programs that the observed tasks load. */
	if (sideband->sampler->sees_kernel && !sideband->target->whole_cpus)
		sideband->last_program = programs_for_each(sideband->last_program,
							   describe_bpf_function, &pass);
}

uint64_t sideband_lost(const struct sideband *sideband)
{
	return overrun_lost(&sideband->overrun, sideband->sampler->sideband);
}

static void describe_mapping(const struct pass *pass, const struct proc_mapping *line)
{
	const char *name = line->name, *mode = line->mode;
	__u16 misc = PERF_RECORD_MISC_USER;
	struct perfdata_mmap2 map = {
		.pid = pass->pid,
		.tid = pass->tid,
		.start = line->start,
		.len = line->end - line->start,
		.pgoff = line->offset,
		.maj = line->major,
		.min = line->minor,
		.ino = line->inode,
		.prot = (mode[0] == 'r' ? PROT_READ : 0) | (mode[1] == 'w' ? PROT_WRITE : 0) |
			(mode[2] == 'x' ? PROT_EXEC : 0),
		.flags = mode[3] == 's' ? MAP_SHARED : MAP_PRIVATE,
	};

	if (!(map.prot & PROT_EXEC)) {
		if (!pass->sideband->sampler->events->attr.mmap_data || !map.ino)
			return;
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	}
	if (!*name || !strncmp(name, "[anon:", strlen("[anon:")))
		name = "//anon";
	end_with_name(pass, record_begin(pass->out, PERF_RECORD_MMAP2, misc, &map, sizeof(map)),
		      strlen(name) < PATH_MAX ? name : "//toolong");
}

/* @after is the next line, or NULL. */
static void describe_held(struct pass *pass, const struct proc_mapping *after)
{
	const struct proc_mapping *before = &pass->before;
	struct proc_mapping line = pass->held;

	if (after && after->inode == before->inode && after->offset - before->offset == after->start - before->start) {
		line = *after;
		line.start = pass->held.start;
		line.end = pass->held.end;
		line.offset -= after->start - line.start;
		strcpy(line.mode, pass->held.mode);
	}
	if (line.end)
		describe_mapping(pass, &line);
	pass->held.end = 0;
}

/*
 * Code that a program has moved to huge pages is anonymous, but has the rest of its file on either side.
 * So such a line is held until the next is known.
 */
static void describe_line(const struct proc_mapping *line, void *context)
{
	struct pass *pass = context;

	if (line->mode[2] == 'x' && is_anonymous(line->name) && *line->name != '[' && pass->before.inode &&
	    (!pass->held.end || pass->held.end == line->start)) {
		pass->held = (struct proc_mapping){
			pass->held.end ? pass->held.start : line->start, line->end, .mode = "r-xp", .name = "",
		};
		return;
	}
	if (pass->held.end)
		describe_held(pass, line);
	describe_mapping(pass, line);
	pass->before = *line;
}

/* A main thread that has exited shows no mappings, so any thread's will do. */
static void describe_mappings(struct pass *pass, pid_t tid)
{
	int count;

	pass->tid = tid;
	pass->before.inode = 0;
	count = proc_read_mappings(pass->pid, tid, describe_line, pass);
	describe_held(pass, NULL);
	pass->has_maps = count > 0 || count == -EACCES;
	pass->unreadable += count == -EACCES;
}

static void describe_thread(pid_t tid, void *context)
{
	struct pass *pass = context;
	struct perfdata_comm comm = { .pid = pass->pid, .tid = tid };
	char path[64], *name;
	size_t length;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/comm", pass->pid, tid);
	name = read_file(path, &length);
	if (!name)
		return;
	/* Less its newline; a worker's has its job appended, which a record has no room for. */
	name[min(length - !!length, (size_t)15)] = '\0';
	end_with_name(pass, record_begin(pass->out, PERF_RECORD_COMM, 0, &comm, sizeof(comm)), name);
	free(name);
	if (!pass->has_maps)
		describe_mappings(pass, tid);
}

static void describe_process(pid_t pid, void *context)
{
	struct pass *pass = context;
	char path[32];

	if (!tracked_pids_has(&pass->sideband->tracked, pid))
		return;
	pass->pid = pid;
	pass->has_maps = false;
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	proc_for_each(path, describe_thread, pass);
}

static void describe_processes(struct pass *pass)
{
	binaries_scan(&pass->sideband->binaries, true);
	proc_for_each("/proc", describe_process, pass);
	binaries_scan(&pass->sideband->binaries, false);
}

static void describe_cgroup(uint64_t id, const char *path, void *context)
{
	struct perfdata_cgroup cgroup = { .id = id };
	const struct pass *pass = context;

	if (strlen(path) < PATH_MAX)
		end_with_name(pass, record_begin(pass->out, PERF_RECORD_CGROUP, 0, &cgroup, sizeof(cgroup)), path);
}

static void describe_cgroups(struct pass *pass)
{
	if (!pass->sideband->sampler->events->attr.cgroup)
		return;
	if (!pass->sideband->described)
		cgroups_check();
	cgroups_for_each(describe_cgroup, pass);
}

void sideband_snapshot(struct sideband *sideband, struct bytes *out)
{
	struct pass pass = { .sideband = sideband, .out = out };
	bool has_processes = sideband->described || !target_is_command(sideband->target);

	collector_restart(&sideband->collector);
	if (sideband->sampler->sees_kernel)
		describe_kernel(&pass);
	describe_cgroups(&pass);
	if (has_processes && proc_is_ours())
		describe_processes(&pass);
	else if (has_processes)
		pr_warning("processes that are running already will have no names\n" PROC_MISMATCH);
	if (pass.unreadable && !sideband->described)
		pr_warning("%zu processes will have no symbols: their maps are closed to you",
			   pass.unreadable);
	sideband->described = true;
}

static void add_stale_span(const struct sideband *sideband, struct bytes *out, uint64_t until)
{
	struct perfdata_stale stale = {
		.type = PERFDATA_UPDATE_STALE,
		.id = sideband->sampler->events->ids[0],
		.span = { sideband->overrun.since, until },
	};

	record_end(out, record_begin(out, PERFDATA_RECORD_EVENT_UPDATE, 0, &stale, sizeof(stale)));
}

/*
 * The rings have room again, so whatever changes after the time that these
 * records bear is in a later record, whether /proc already shows it or not.
 */
static void recover(struct sideband *sideband, struct bytes *out)
{
	struct pass pass = { sideband, out, .time = overrun_now(&sideband->overrun) };
	uint64_t start = now_ns();

	add_stale_span(sideband, out, pass.time);
	sideband->overrun.since = 0;
	tracked_pids_recover(&sideband->tracked, sideband->sampler, !sideband->overwrite);
	describe_cgroups(&pass);
	describe_processes(&pass);
	sideband->next_recovery = start + RECOVERY_SHARE * (now_ns() - start);
}

static int read_rings(struct sideband *sideband, struct bytes *out, bool settle)
{
	struct pmutap_session *session = sideband->sampler->sideband;
	struct pass pass = { sideband, out, .suspect = settle };
	uint64_t start = overrun_now(&sideband->overrun);
	size_t before = out->size;
	int err = pmutap_session_read(session, take_record, &pass);

	if (err)
		return fail("cannot read a ring: %s", strerror(-err));
	if (overrun_check(&sideband->overrun, session, start, out->size - before, pass.suspect))
		add_stale_span(sideband, out, NEVER);
	if (sideband->overrun.since && (settle || now_ns() >= sideband->next_recovery) &&
	    proc_is_ours())
		recover(sideband, out);
	copier_poll(&sideband->binaries.copier);
	collector_poll(&sideband->collector, out);
	return 0;
}

int sideband_read(struct sideband *sideband, struct bytes *out)
{
	return read_rings(sideband, out, false);
}

int sideband_settle(struct sideband *sideband, struct bytes *out)
{
	return read_rings(sideband, out, true);
}
