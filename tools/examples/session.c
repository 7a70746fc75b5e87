// SPDX-License-Identifier: GPL-2.0-only
/* Print where a process is, once for each millisecond that it runs, until it ends. */
#include <err.h>
#include <pmutap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int check(int result)
{
	if (result < 0)
		errx(1, "%s", strerror(-result));
	return result;
}

static int print(const struct perf_event_header *record, void *context)
{
	if (record->type == PERF_RECORD_SAMPLE)
		fprintf(context, "%#llx\n", *(const __u64 *)(record + 1));
	return 0;
}

int main(int argc, char **argv)
{
	int nr_cpus = sysconf(_SC_NPROCESSORS_ONLN), cpus[nr_cpus];
	int device = pmutap_device_open(), ended;
	pid_t pid = argc == 2 ? atoi(argv[1]) : 0;
	struct pmutap_session_opts target = {
		.size = sizeof(target), .flags = PMUTAP_SESSION_PROCESSES,
		.pids = &pid, .nr_pids = 1, .cpus = cpus, .nr_cpus = nr_cpus,
	};
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000, .sample_type = PERF_SAMPLE_IP,
		.disabled = 1, .inherit = 1, .exclude_kernel = 1,
	};
	struct pmutap_session *session;

	if (pid <= 0)
		errx(2, "usage: %s PID", argv[0]);
	for (int i = 0; i < nr_cpus; i++)
		cpus[i] = i;

	check(pmutap_session_new(device < 0 ? PMUTAP_KERNEL_PERF : device, &target, &session));
	check(pmutap_session_add(session, &attr, NULL, PMUTAP_NO_LEADER));
	check(pmutap_session_map(session, NULL));
	check(pmutap_session_enable(session));
	do {
		ended = check(pmutap_session_wait(session, 1000));
		check(pmutap_session_read(session, print, stdout));
	} while (!ended);
	pmutap_session_free(session);
	return 0;
}
