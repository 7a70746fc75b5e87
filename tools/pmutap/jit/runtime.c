// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jit/jvm.h"
#include "jit/runtime.h"
#include "process/proc.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

/* A JVM that ends by itself cannot be asked then, so it is asked often while it is young. */
#define FIRST_ASK_INTERVAL	(250 * NSEC_PER_MSEC)
#define LAST_ASK_INTERVAL	(10 * NSEC_PER_SEC)

enum { NOTE_FRAME_POINTER, NOTE_JVM_MAP, NOTE_NODE_MAP, NOTE_BAD_MAP, NOTE_BAD_DUMP };

static __printf(3, 4) void say(const struct runtime *runtime, uint32_t tag, const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	runtime->note(tag, text);
}

struct survey {
	bool has_jvm, has_node;
};

static void survey_mapping(const struct proc_mapping *mapping, void *context)
{
	const char *name = basename(mapping->name);
	struct survey *survey = context;

	survey->has_jvm |= starts_with(name, "libjvm.so");
	survey->has_node |= !strcmp(name, "node") || !strcmp(name, "nodejs") || starts_with(name, "libnode.so");
}

static void advise_on_flags(const struct runtime *runtime, const struct survey *survey)
{
	pid_t pid = runtime->pid;

	if (survey->has_jvm && runtime->has_stacks && !process_mentions(pid, "+PreserveFramePointer"))
		say(runtime, NOTE_FRAME_POINTER,
		    "process %d is a JVM, whose stacks are cut in Java code unless it runs with -XX:+PreserveFramePointer",
		    pid);
	if (survey->has_jvm && !runtime->may_ask && !process_mentions(pid, "+DumpPerfMapAtExit"))
		say(runtime, NOTE_JVM_MAP,
		    "process %d is a JVM that is not asked for its map, so its methods may have no names; name it with -p, or run `jcmd %d Compiler.perfmap` while this records",
		    pid, pid);
	/* V8 takes a dash or an underscore. */
	if (survey->has_node && !process_mentions(pid, "--perf[-_]prof") && !process_mentions(pid, "--perf[-_]basic[-_]prof"))
		say(runtime, NOTE_NODE_MAP,
		    "process %d is Node, whose functions have names only if it runs with --perf-basic-prof, and lines with --perf-prof",
		    pid);
}

void runtime_open(struct runtime *runtime)
{
	struct survey survey = {};

	runtime->process = syscall(SYS_pidfd_open, runtime->pid, 0);
	runtime->read_time = runtime->since;
	runtime->ask_interval = FIRST_ASK_INTERVAL;
	identity_open(&runtime->identity, runtime->pid);
	proc_read_mappings(runtime->pid, runtime->pid, survey_mapping, &survey);
	runtime->is_jvm = survey.has_jvm;
	if (runtime->advises)
		advise_on_flags(runtime, &survey);
}

static void close_file(FILE **file)
{
	if (*file)
		fclose(*file);
	*file = NULL;
}

void runtime_open_dump(struct runtime *runtime, const struct mapped_file *file)
{
	struct opened_file found;
	struct stat held;

	if (!open_through_process(file, &found) && !open_by_name(file, &found))
		return;
	/* Each snapshot of /proc tells of it again. */
	if (runtime->dump_file && !fstat(fileno(runtime->dump_file), &held) && held.st_ino == found.status.st_ino) {
		close(found.fd);
		return;
	}
	close_file(&runtime->dump_file);
	jit_dump_free(&runtime->dump);
	runtime->dump_file = fdopen(found.fd, "r");
}

static void forget_map(struct runtime *runtime)
{
	runtime->place = (struct jit_map_place){};
	runtime->map_status = (struct stat){};
}

void runtime_rewind(struct runtime *runtime)
{
	forget_map(runtime);
	runtime->read_time = runtime->since;
	dict_clear(&runtime->listed);
	jit_dump_free(&runtime->dump);
}

void runtime_close(struct runtime *runtime)
{
	runtime_rewind(runtime);
	close_file(&runtime->map);
	close_file(&runtime->dump_file);
	identity_close(&runtime->identity);
	close(runtime->process);
}

bool runtime_has_ended(const struct runtime *runtime)
{
	return runtime->process < 0 || poll(&(struct pollfd){ runtime->process, POLLIN }, 1, 0) > 0;
}

static void ask_jvm(struct runtime *runtime)
{
	const char *why = NULL;

	if (jvm_write_map(&runtime->identity, runtime->process, &why))
		runtime->ask_interval = min(runtime->ask_interval * 5 / 4, LAST_ASK_INTERVAL);
	runtime->next_ask = deadline_in(runtime->ask_interval);
	if (!why || runtime_has_ended(runtime))
		return;
	runtime->may_ask = false;
	say(runtime, NOTE_JVM_MAP, "the methods of the JVM %d may have no names: %s", runtime->pid, why);
}

/* The runtime may have put a new file in place of the one that is open. */
static void open_map(struct runtime *runtime)
{
	FILE *map = identity_open_own(&runtime->identity, "perf-%d.map");
	struct stat status;

	if (map && !fstat(fileno(map), &status) && (!runtime->map || status.st_ino != runtime->map_status.st_ino)) {
		close_file(&runtime->map);
		runtime->map = map;
		forget_map(runtime);
		map = NULL;
	}
	close_file(&map);
}

struct reading {
	struct runtime *runtime;
	jit_code_fn *fn;
	void *context;
};

static void take_line(const struct jit_code *listed, void *context)
{
	struct reading *reading = context;
	struct runtime *runtime = reading->runtime;
	struct jit_code code = *listed;
	bool is_new = true;

	if (runtime->is_jvm) {
		char *key = xasprintf("%llx %llx %s", (long long)code.start, (long long)code.size, code.name);

		dict_get(&runtime->listed, key, strlen(key), &is_new);
		free(key);
	}
	/* A map has no times, but what is new in it has come since it was last read. */
	code.time = runtime->read_time;
	if (is_new)
		reading->fn(&code, reading->context);
}

static void read_map(struct runtime *runtime, bool ended, jit_code_fn *fn, void *context)
{
	const struct stat *last = &runtime->map_status;
	uint64_t now = now_ns();
	struct stat status;
	bool changed;

	open_map(runtime);
	if (!runtime->map || fstat(fileno(runtime->map), &status))
		return;
	changed = status.st_size != last->st_size || memcmp(&status.st_mtim, &last->st_mtim, sizeof(last->st_mtim));
	if (changed && (runtime->is_jvm || status.st_size <= last->st_size))
		forget_map(runtime);
	runtime->map_status = status;
	/* What the stream has buffered may have been rewritten. */
	fflush(runtime->map);
	jit_map_scan(&runtime->place, runtime->map, ended, take_line, &(struct reading){ runtime, fn, context });
	if (changed || !runtime->is_jvm)
		runtime->read_time = now;
	if (changed && runtime->place.first_bad_line)
		say(runtime, NOTE_BAD_MAP, "the JIT map of process %d: line %zu " JIT_MAP_BAD_LINE, runtime->pid,
		    runtime->place.first_bad_line);
}

void runtime_read(struct runtime *runtime, bool ask, jit_code_fn *fn, void *context)
{
	bool ended = runtime_has_ended(runtime), was_broken = runtime->dump.broken;

	if (runtime->is_jvm && runtime->may_ask && !ended && (ask || now_ns() >= runtime->next_ask))
		ask_jvm(runtime);
	if (runtime->dump_file)
		jit_dump_read(&runtime->dump, runtime->dump_file, fn, context);
	if (runtime->dump.broken && !was_broken)
		say(runtime, NOTE_BAD_DUMP, "the jitdump file of process %d is damaged, and is read only up to there",
		    runtime->pid);
	/* The log has all that a map has, and the times too. */
	if (!runtime->dump.loads.count)
		read_map(runtime, ended, fn, context);
}
