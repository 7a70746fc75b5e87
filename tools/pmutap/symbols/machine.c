// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/cursor.h"
#include "symbols/machine.h"
#include "util/text.h"

#define HUGE_PAGE	(2 << 20)

static void space_changed(struct machine *machine, struct address_space *space)
{
	space->version = ++machine->last_version;
}

void machine_init(struct machine *machine, const struct symbol_options *options)
{
	*machine = (struct machine){
		.threads = DICT_OF(struct thread),
		.spaces = DICT_OF(struct address_space),
		.files = DICT_OF(struct dso *),
		.cgroups = DICT_OF(const char *),
		.outsider.comm = intern("[other pid namespace]"),
	};
	dso_set_init(&machine->dsos, options);
	space_changed(machine, &machine->kernel);
	machine->kernel_dso = dso_get(&machine->dsos, DSO_KERNEL, PERFDATA_KERNEL_NAME, NULL);
	machine->unmapped_dso = dso_get(&machine->dsos, DSO_UNMAPPED, "[unknown]", NULL);
}

static void forget_processes(struct machine *machine)
{
	struct address_space *space;

	dict_for_each(&machine->spaces, space)
		range_map_clear(&space->mappings);
	range_map_clear(&machine->kernel.mappings);
	dict_clear(&machine->spaces);
	dict_clear(&machine->threads);
	dict_clear(&machine->files);
	dict_clear(&machine->cgroups);
	memset(machine->dead, 0, sizeof(machine->dead));
}

void machine_free(struct machine *machine)
{
	forget_processes(machine);
	dict_clear(&machine->labels);
	dso_set_free(&machine->dsos);
}

void machine_restart(struct machine *machine)
{
	forget_processes(machine);
	space_changed(machine, &machine->kernel);
	dso_set_restart(&machine->dsos);
	machine->kernel_dso = dso_get(&machine->dsos, DSO_KERNEL, PERFDATA_KERNEL_NAME, NULL);
	machine->arch = NULL;
	machine->reached = 0;
}

static struct address_space *get_space(struct machine *machine, int pid)
{
	bool added;
	struct address_space *space = dict_get(&machine->spaces, &pid, sizeof(pid), &added);

	if (added) {
		space->pid = pid;
		space_changed(machine, space);
	}
	return space;
}

static void set_label(struct machine *machine, struct thread *thread, struct thread_label label)
{
	thread->label = dict_key(&machine->labels,
				 dict_get(&machine->labels, &label, sizeof(label), NULL));
}

static void end_thread(struct machine *machine, struct thread *thread)
{
	struct address_space **oldest = &machine->dead[machine->nr_deaths % DEAD_PROCESSES_KEPT];

	if (!thread->alive)
		return;
	thread->alive = false;
	if (--thread->space->nr_threads)
		return;
	if (*oldest && !(*oldest)->nr_threads) {
		range_map_clear(&(*oldest)->mappings);
		space_changed(machine, *oldest);
	}
	*oldest = thread->space;
	machine->nr_deaths++;
}

static struct thread *start_thread(struct machine *machine, int pid, int tid, const char *comm)
{
	struct thread *thread = dict_get(&machine->threads, &tid, sizeof(tid), NULL);
	struct address_space *space = get_space(machine, pid);

	space->nr_threads++;
	end_thread(machine, thread);
	thread->alive = true;
	thread->space = space;
	set_label(machine, thread, (struct thread_label){ pid, tid, comm });
	return thread;
}

struct thread *machine_thread(struct machine *machine, int pid, int tid)
{
	struct thread *thread = dict_find(&machine->threads, &tid, sizeof(tid));

	if (thread && thread->label->pid == pid)
		return thread;
	return start_thread(machine, pid, tid, tid ? intern_printf(":%d", tid) : intern("swapper"));
}

void machine_set_cgroup(struct machine *machine, struct thread *thread, uint64_t id)
{
	const char **path = dict_get(&machine->cgroups, &id, sizeof(id), NULL);
	struct thread_label label = *thread->label;

	if (!*path)
		*path = intern_printf("[cgroup %llu]", (unsigned long long)id);
	label.cgroup = *path;
	if (label.cgroup != thread->label->cgroup)
		set_label(machine, thread, label);
}

static void apply_fork(struct machine *machine, const struct perfdata_task *task)
{
	struct thread *parent = machine_thread(machine, task->ppid, task->ptid);
	struct address_space *from = parent->space, *to;

	if (!task->tid)
		return;
	to = start_thread(machine, task->pid, task->tid,
			  task->ptid ? parent->label->comm : intern_printf(":%d", task->tid))->space;
	/* The recorder marks the forks that it makes up for processes that were there before it. */
	if (to == from || task->pid != task->tid || (task->header.misc & PERF_RECORD_MISC_FORK_EXEC))
		return;
	range_map_copy(&to->mappings, &from->mappings);
	to->program = from->program;
	space_changed(machine, to);
}

/* The string at @offset in @record, or NULL if it does not end there. */
static const char *name_at(const struct perf_event_header *record, size_t offset)
{
	struct cursor in = { (const char *)record, record->size, false };

	cursor_take(&in, offset, 1);
	return cursor_string(&in, in.left);
}

static const char *mapped_name(const struct perf_event_header *record)
{
	return name_at(record, record->type == PERF_RECORD_MMAP ? sizeof(struct perfdata_mmap) :
								  sizeof(struct perfdata_mmap2));
}

bool is_anonymous(const char *name)
{
	static const char * const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV", "[heap", "[stack",
		"[anon", NULL
	};

	return !*name || has_prefix(name, prefixes);
}

/* The DSO that @name stands for at this point of the stream. */
static struct dso **current_file(struct machine *machine, const char *name, bool in_kernel)
{
	struct dso **dso = dict_get(&machine->files, name, strlen(name), NULL);

	if (!*dso)
		*dso = dso_get(&machine->dsos, in_kernel ? DSO_MODULE : DSO_FILE, name, NULL);
	return dso;
}

void machine_set_build_id(struct machine *machine, const char *name, const struct build_id *id,
			  bool in_kernel)
{
	struct dso **dso;

	if (starts_with(name, PERFDATA_KERNEL_NAME) ||
	    (in_kernel && starts_with(basename(name), "vmlinu"))) {
		machine->dsos.kernel.id = *id;
		return;
	}
	dso = dict_get(&machine->files, name, strlen(name), NULL);
	if (!*dso)
		*dso = dso_get(&machine->dsos, in_kernel ? DSO_MODULE : DSO_FILE, name, id);
	/* `perf inject` gives an id only after the mapping. */
	if (!(*dso)->file.id.size && !(*dso)->opened)
		(*dso)->file.id = *id;
	else if (!build_id_equal(&(*dso)->file.id, id))
		*dso = dso_get(&machine->dsos, (*dso)->kind, name, id);
}

struct dso *machine_mapped_dso(struct machine *machine, const struct perf_event_header *record)
{
	const struct perfdata_mmap2 *mmap = (const void *)record;
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_kernel = mode == PERF_RECORD_MISC_KERNEL;
	struct build_id id = {};
	const char *name;

	if (record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2)
		return NULL;
	name = mapped_name(record);
	if (!name || (record->misc & PERF_RECORD_MISC_MMAP_DATA) || mode > PERF_RECORD_MISC_USER)
		return NULL;
	if (record->type == PERF_RECORD_MMAP2 && (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		build_id_set(&id, mmap->build_id, mmap->build_id_size);

	if (in_kernel && (starts_with(name, PERFDATA_KERNEL_NAME) ||
			  starts_with(name, "__entry_"))) {
		if (id.size)
			machine->dsos.kernel.id = id;
		return machine->kernel_dso;
	}
	if (!strcmp(name, PERFDATA_VDSO_NAME) && mmap->start <= UINT32_MAX)
		return *current_file(machine, VDSO32_NAME, false);
	if (id.size)
		return dso_get(&machine->dsos, in_kernel ? DSO_MODULE : DSO_FILE, name, &id);
	if (!in_kernel && is_anonymous(name))
		return dso_get_jit(&machine->dsos, mmap->pid);
	return *current_file(machine, name, in_kernel);
}

static void add_mapping(struct machine *machine, struct address_space *space,
			const struct mapping *mapping)
{
	range_map_insert(&space->mappings, mapping);
	space_changed(machine, space);
}

/*
 * Programs move their own code to anonymous memory at the same address, for the sake of huge pages.
 * No record tells that a library is unloaded, so there it takes whole huge pages to show that.
 */
static bool is_moved_text(const struct address_space *space, const struct mapping *anonymous)
{
	uint64_t start = anonymous->start, end = anonymous->end;
	const struct mapping *under = range_map_find(&space->mappings, start + (end - start) / 2);

	if (!under || ((struct dso *)under->object)->kind != DSO_FILE)
		return false;
	return (under->object == space->program && end - start < under->end - under->start + 2 * HUGE_PAGE) ||
	       (!((start | end) % HUGE_PAGE) && start >= under->start && end <= under->end);
}

static void add_user_mapping(struct machine *machine, struct address_space *space,
			     const struct mapping *mapping)
{
	struct dso *dso = mapping->object;

	if (dso->kind == DSO_FILE && !space->program)
		space->program = dso;
	if (dso->kind != DSO_JIT || !is_moved_text(space, mapping))
		add_mapping(machine, space, mapping);
}

static void apply_mmap(struct machine *machine, const struct perfdata_mmap *mmap, struct dso *dso)
{
	struct mapping mapping = { mmap->start, mmap->start + mmap->len, 0, dso };
	const char *name = mapped_name(&mmap->header);
	struct kernel *kernel = &machine->dsos.kernel;

	switch (dso->kind) {
	case DSO_KERNEL:
		/* It needs no mapping, being whatever in the kernel is not something else. */
		if (starts_with(name, PERFDATA_KERNEL_NAME)) {
			kernel->anchor = intern(name + strlen(PERFDATA_KERNEL_NAME));
			kernel->anchor_address = mmap->pgoff;
		}
		return;
	case DSO_MODULE:
		dso->module.start = mapping.start;
		dso->module.end = mapping.end;
		add_mapping(machine, &machine->kernel, &mapping);
		return;
	case DSO_FILE:
		dso->file.pid = mmap->pid;
		mapping.bias = (strcmp(name, PERFDATA_VDSO_NAME) ? mmap->pgoff : 0) - mmap->start;
		break;
	default:
		break;
	}
	/* All the processes outside the recorder's pid namespace have pid 0. */
	if (mmap->pid)
		add_user_mapping(machine, machine_thread(machine, mmap->pid, mmap->tid)->space, &mapping);
}

static bool apply_ksymbol(struct machine *machine, const struct perf_event_header *record)
{
	const struct perfdata_ksymbol *symbol = (const void *)record;
	const char *name = name_at(record, sizeof(*symbol));
	struct dso *dso;

	if (!name)
		return false;
	if (symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return true;
	dso = dso_get(&machine->dsos, DSO_KERNEL_SYMBOL, name, NULL);
	add_mapping(machine, &machine->kernel,
		    &(struct mapping){ symbol->start, symbol->start + symbol->len, 0, dso });
	return true;
}

static bool apply_cgroup(struct machine *machine, const struct perfdata_cgroup *cgroup)
{
	const char *path = name_at(&cgroup->header, sizeof(*cgroup));

	if (path)
		*(const char **)dict_get(&machine->cgroups, &cgroup->id, sizeof(cgroup->id), NULL) = intern(path);
	return path;
}

bool machine_apply(struct machine *machine, const struct perf_event_header *record,
		   struct dso *dso)
{
	const struct perfdata_task *task = (const void *)record;
	const struct perfdata_comm *comm = (const void *)record;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (dso)
			apply_mmap(machine, (const void *)record, dso);
		return mapped_name(record);
	case PERF_RECORD_KSYMBOL:
		return apply_ksymbol(machine, record);
	case PERF_RECORD_CGROUP:
		return apply_cgroup(machine, (const void *)record);
	case PERF_RECORD_COMM:
		if (!name_at(record, sizeof(*comm)))
			return false;
		/* An exec keeps the old mappings, since its own samples still lead into them. */
		if (comm->tid)
			start_thread(machine, comm->pid, comm->tid, intern(comm->comm));
		if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
			get_space(machine, comm->pid)->program = NULL;
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		if (record->size < sizeof(*task))
			return false;
		if (record->type == PERF_RECORD_FORK)
			apply_fork(machine, task);
		else
			end_thread(machine, machine_thread(machine, task->pid, task->tid));
		return true;
	default:
		return true;
	}
}

void machine_advance(struct machine *machine, struct address_space *space, uint64_t time)
{
	struct jit_history *history = machine->dsos.histories.count ?
				      dso_set_history(&machine->dsos, space->pid, false) : NULL;

	machine->reached = max(machine->reached, time);
	if (history && jit_history_advance(history, time))
		space_changed(machine, space);
}

struct dso *machine_resolve(struct machine *machine, const struct address_space *space,
			    uint64_t *address)
{
	const struct mapping *mapping = range_map_find(&space->mappings, *address);
	struct dso *dso, *own;

	if (!mapping && space == &machine->kernel)
		return machine->kernel_dso;
	if (!mapping) {
		*address = 0;
		return machine->unmapped_dso;
	}
	*address += mapping->bias;
	dso = mapping->object;
	if (dso->kind != DSO_JIT)
		return dso_member(dso, address);
	own = dso_get_jit(&machine->dsos, space->pid);
	if (own != dso)
		own->parent = dso;
	return own;
}
