// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "record/describe.h"

void add_attr(struct bytes *out, const struct sampled_event *event)
{
	struct perf_event_attr attr = event->attr;

	attr.size = FILE_ATTR_SIZE;
	bytes_add(out, &attr, FILE_ATTR_SIZE);
}

static void add_string(struct bytes *out, const char *string)
{
	bytes_add_u32(out, ALIGN(strlen(string) + 1, PERFDATA_NAME_ALIGN));
	bytes_add_name(out, string, PERFDATA_NAME_ALIGN);
}

static void add_cpu_counts(struct bytes *out)
{
	struct cpu_list possible = cpus_possible(), online = cpus_online();

	bytes_add_u32(out, possible.cpus[possible.count - 1] + 1);
	bytes_add_u32(out, online.count);
	free(possible.cpus);
	free(online.cpus);
}

static void add_command_line(struct bytes *out, char **argv)
{
	__u32 count = 0;

	while (argv[count])
		count++;
	bytes_add_u32(out, count);
	while (*argv)
		add_string(out, *argv++);
}

static void add_events(struct bytes *out, const struct description *description)
{
	bytes_add_u32(out, description->nr_events);
	bytes_add_u32(out, FILE_ATTR_SIZE);
	for (size_t i = 0; i < description->nr_events; i++) {
		const struct sampled_event *event = &description->events[i];

		add_attr(out, event);
		bytes_add_u32(out, event->nr_ids);
		add_string(out, event->name);
		bytes_add(out, event->ids, event->nr_ids * sizeof(*event->ids));
	}
}

bool add_feature(struct bytes *out, const struct description *description, int feature)
{
	static struct utsname system;

	if (!*system.sysname)
		uname(&system);
	switch (feature) {
	case PERFDATA_FEAT_BUILD_ID:
		sideband_list_build_ids(description->sideband, out);
		break;
	case PERFDATA_FEAT_HOSTNAME:
		add_string(out, system.nodename);
		break;
	case PERFDATA_FEAT_OSRELEASE:
		add_string(out, system.release);
		break;
	case PERFDATA_FEAT_VERSION:
		add_string(out, backend_is_module(&description->sideband->sampler->backend) ?
				"pmutap, on its module" : "pmutap, on the kernel's perf");
		break;
	case PERFDATA_FEAT_ARCH:
		add_string(out, system.machine);
		break;
	case PERFDATA_FEAT_NRCPUS:
		add_cpu_counts(out);
		break;
	case PERFDATA_FEAT_CMDLINE:
		add_command_line(out, description->argv);
		break;
	case PERFDATA_FEAT_EVENT_DESC:
		add_events(out, description);
		break;
	default:
		return false;
	}
	return true;
}
