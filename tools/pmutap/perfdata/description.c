// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "perfdata/description.h"
#include "perfdata/format.h"
#include "util/alloc.h"
#include "util/clock.h"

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

/* Readers look for these last words. */
static void add_version(struct bytes *out, const struct description *description)
{
	static const char * const interrupts[] = {
		[SOURCE_UNKNOWN] = "",
		[SOURCE_NMI] = "; interrupts: NMI",
		[SOURCE_MASKABLE] = "; interrupts: maskable",
	};
	char *text = xasprintf("pmutap, on %s%s%s",
			       description->on_module ? "its module" : "the kernel's perf",
			       description->by_tables ? "; stacks: by table" : "",
			       interrupts[description->interrupts]);

	add_string(out, text);
	free(text);
}

/* Complete a list whose count was left open at @start; an empty one is taken back. */
static bool end_list(struct bytes *out, size_t start, __u32 count)
{
	memcpy(out->data + start, &count, sizeof(count));
	if (!count)
		out->size = start;
	return count;
}

static void add_pmus(struct bytes *out, const struct description *description)
{
	bytes_add_u32(out, description->nr_pmus);
	for (size_t i = 0; i < description->nr_pmus; i++) {
		bytes_add_u32(out, description->pmus[i].type);
		add_string(out, description->pmus[i].name);
	}
}

static bool add_groups(struct bytes *out, const struct description *description)
{
	size_t start = out->size, count = 0, end;

	bytes_add_u32(out, 0);
	for (size_t leader = 0; leader < description->nr_events; leader = end) {
		end = leader + 1;
		while (end < description->nr_events && description->events[end].follower)
			end++;
		if (end - leader == 1)
			continue;
		add_string(out, PERFDATA_UNNAMED_GROUP);
		bytes_add_u32(out, leader);
		bytes_add_u32(out, end - leader);
		count++;
	}
	return end_list(out, start, count);
}

static void add_clock(struct bytes *out, clockid_t id)
{
	struct perfdata_clock clock = {
		.version = 1,
		.clockid = id,
		.real_ns = clock_ns(CLOCK_REALTIME),
		.clock_ns = clock_ns(id),
	};

	bytes_add(out, &clock, sizeof(clock));
}

bool add_feature(struct bytes *out, const struct description *description, int feature)
{
	switch (feature) {
	case PERFDATA_FEAT_TRACING_DATA:
		bytes_add(out, description->tracing->data, description->tracing->size);
		return description->tracing->size;
	case PERFDATA_FEAT_BUILD_ID:
		bytes_add(out, description->build_ids.data, description->build_ids.size);
		break;
	case PERFDATA_FEAT_HOSTNAME:
		add_string(out, description->system.nodename);
		break;
	case PERFDATA_FEAT_OSRELEASE:
		add_string(out, description->system.release);
		break;
	case PERFDATA_FEAT_VERSION:
		add_version(out, description);
		break;
	case PERFDATA_FEAT_ARCH:
		add_string(out, description->system.machine);
		break;
	case PERFDATA_FEAT_NRCPUS:
		bytes_add_u32(out, description->nr_cpus_available);
		bytes_add_u32(out, description->nr_cpus_online);
		break;
	case PERFDATA_FEAT_CPUID:
		if (!description->cpu_id)
			return false;
		add_string(out, description->cpu_id);
		break;
	case PERFDATA_FEAT_CMDLINE:
		add_command_line(out, description->argv);
		break;
	case PERFDATA_FEAT_EVENT_DESC:
		add_events(out, description);
		break;
	case PERFDATA_FEAT_PMU_MAPPINGS:
		if (!description->nr_pmus)
			return false;
		add_pmus(out, description);
		break;
	case PERFDATA_FEAT_GROUP_DESC:
		return add_groups(out, description);
	case PERFDATA_FEAT_CLOCK_DATA:
		add_clock(out, description->events->attr.clockid);
		break;
	case PERFDATA_FEAT_COMPRESSED:
		if (!description->compression)
			return false;
		bytes_add(out, &(struct perfdata_compression){
			.type = PERFDATA_ZSTD, .level = description->compression, .room = PERFDATA_INFLATED_ROOM,
		}, sizeof(struct perfdata_compression));
		break;
	default:
		return false;
	}
	return true;
}
