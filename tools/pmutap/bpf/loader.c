// SPDX-License-Identifier: GPL-2.0-only
#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bpf/loader.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

/* The verifier's reason comes last, and older kernels keep only a log's start. */
#define LOG_SIZE	((16 << 20) - 1)
/* Since 7.3 the reason is followed by a page of context and advice. */
#define LINES_SHOWN	48

static char complaints[4096];

static __printf(2, 0) int keep_complaint(enum libbpf_print_level level, const char *format,
					 va_list args)
{
	size_t used = strlen(complaints);

	if (level == LIBBPF_WARN)
		vsnprintf(complaints + used, sizeof(complaints) - used, format, args);
	return 0;
}

void loader_init(void)
{
	libbpf_set_print(keep_complaint);
}

bool kernel_has_btf(void)
{
	return !access(KERNEL_BTF, R_OK);
}

static int try_adding(int operation)
{
	const struct bpf_insn program[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0 },
		{ BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_0, -8 },
		{ BPF_STX | BPF_ATOMIC | BPF_DW, BPF_REG_10, BPF_REG_0, -8, operation },
		{ BPF_JMP | BPF_EXIT },
	};
	int fd = bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, NULL, "GPL", program, ARRAY_SIZE(program), NULL);

	return fd < 0 ? fd : close(fd);
}

bool kernel_lacks_atomics(void)
{
	return try_adding(BPF_ADD | BPF_FETCH) && !try_adding(BPF_ADD);
}

static int fail_with_end_of(char *log)
{
	char *start = log + strlen(log), *line;

	for (int lines = 0; start > log; start--)
		if (start[-1] == '\n' && lines++ == LINES_SHOWN)
			break;
	while ((line = strsep(&start, "\n"))) {
		if (!*line)
			continue;
		fputs("        ", stderr);
		text_put(stderr, line);
		fputc('\n', stderr);
	}
	return EXIT_FAILURE;
}

static char *watch_verifier(struct bpf_program *program)
{
	char *log = xcalloc(1, LOG_SIZE);

	bpf_program__set_log_buf(program, log, LOG_SIZE);
	return log;
}

static int explain_load(const char *what, int err, char *log)
{
	if (*log) {
		pr_error("%s: the kernel's verifier rejected the program:", what);
		return fail_with_end_of(log);
	}
	if (err == -EPERM)
		return fail("%s: loading BPF needs CAP_BPF and CAP_PERFMON; run as root", what);
	pr_error("%s: cannot load the program: %s", what, strerror(-err));
	return fail_with_end_of(complaints);
}

int load_skeleton(struct bpf_object_skeleton *skeleton, const char *option)
{
	char *log = watch_verifier(*skeleton->progs[0].prog);
	int err = bpf_object__load_skeleton(skeleton);
	int status = 0;

	/* The verifier's words for a global function that takes a pointer. */
	if (err && strstr(log, "is not supported yet"))
		status = fail("%s needs Linux 5.12; choose tasks with -p, or afterwards in `pmutap report`",
			      option);
	else if (err)
		status = explain_load(option, err, log);
	free(log);
	return status;
}

static int load_object(struct bpf_object *object, struct bpf_program *program, const char *path)
{
	char *log = watch_verifier(program);
	int err = bpf_object__load(object);
	int status = err ? explain_load(path, err, log) : 0;

	free(log);
	return status;
}

/* @name is NULL if the object is to have just one. */
static int choose_program(struct bpf_object *object, const char *path, const char *name,
			  struct bpf_program **chosen)
{
	struct bpf_program *program;

	*chosen = NULL;
	bpf_object__for_each_program(program, object) {
		bool wanted = bpf_program__type(program) == BPF_PROG_TYPE_PERF_EVENT &&
			      (!name || !strcmp(bpf_program__name(program), name));

		bpf_program__set_autoload(program, wanted);
		if (wanted && *chosen)
			return fail("%s has several perf_event programs; choose one, as in --bpf %s:%s",
				    path, path, bpf_program__name(*chosen));
		if (wanted)
			*chosen = program;
	}
	if (!*chosen)
		return fail("%s has no SEC(\"perf_event\") program%s%s", path,
			    name ? " named " : "", name ?: "");
	return 0;
}

static int open_object(const char *path, struct bpf_object **object)
{
	if (access(path, R_OK))
		return fail("--bpf: cannot read %s: %s", path, strerror(errno));
	*object = bpf_object__open_file(path, NULL);
	if (*object)
		return 0;
	pr_error("%s is not a usable BPF object; build one with `clang -O2 -g -target bpf -c`", path);
	return fail_with_end_of(complaints);
}

int load_file(const char *spec, struct bpf_object **object, struct bpf_program **program)
{
	const char *colon = access(spec, F_OK) ? strrchr(spec, ':') : NULL;
	char *path = colon ? xstrndup(spec, colon - spec) : xstrdup(spec);
	int status = open_object(path, object) ?:
		     choose_program(*object, path, colon ? colon + 1 : NULL, program) ?:
		     load_object(*object, *program, path);

	free(path);
	return status;
}
