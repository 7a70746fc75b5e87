// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "events/pmu.h"
#include "record/describe.h"
#include "util/alloc.h"

void description_init(struct description *description, const struct sampler *sampler, char **argv)
{
	*description = (struct description){
		.events = sampler->events,
		.nr_events = sampler->nr_events,
		.argv = argv,
		.on_module = backend_is_module(&sampler->backend),
		.by_tables = sampler->tables,
		.interrupts = sampler->interrupt,
		.tracing = &sampler->tracing,
	};
	uname(&description->system);
}

static int describe_cpus(struct description *description)
{
	struct cpu_list possible = {}, online = {};
	int status = cpus_possible(&possible) ?: cpus_online(&online);

	if (!status) {
		description->nr_cpus_available = possible.cpus[possible.count - 1] + 1;
		description->nr_cpus_online = online.count;
		free(description->cpu_id);
		description->cpu_id = pmu_cpu_id(online.cpus[0]);
	}
	free(possible.cpus);
	free(online.cpus);
	return status;
}

static void add_pmu(const char *name, __u32 type, void *context)
{
	struct description *description = context;

	*ARRAY_PUSH(description->pmus, description->nr_pmus, description->pmus_capacity) =
		(struct pmu_mapping){ intern(name), type };
}

int description_update(struct description *description, const struct sideband *sideband)
{
	description->nr_pmus = 0;
	pmu_for_each(add_pmu, description);
	description->build_ids.size = 0;
	sideband_list_build_ids(sideband, &description->build_ids);
	return describe_cpus(description);
}

void description_free(struct description *description)
{
	free(description->cpu_id);
	free(description->pmus);
	free(description->build_ids.data);
}
