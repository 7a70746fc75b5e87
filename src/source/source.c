// SPDX-License-Identifier: GPL-2.0-only
#include <linux/errno.h>
#include <linux/mutex.h>

#include "source/source.h"

static const struct pmutap_source *const sources[] = {
#ifdef CONFIG_ARM64
	&pmutap_pmuv3_source,
#endif
#ifdef CONFIG_X86_64
	&pmutap_x86_source,
	&pmutap_nmi_clock_source,
#endif
	&pmutap_timer_source,
	&pmutap_soft_source,
	&pmutap_shared_hardware_source,
	&pmutap_shared_software_source,
};

#define for_each_source(s) \
	for (const struct pmutap_source *const *s = sources; s < sources + ARRAY_SIZE(sources); s++)

static DEFINE_MUTEX(sources_mutex);

/* What the direct driver refuses goes on to the kernel's, unless the caller chose a way. */
static int open_direct(struct pmutap_request *req, struct pmutap_config *config)
{
	int err;

	if (req->options.counters == PMUTAP_COUNTERS_SHARED)
		return -ENOENT;
	err = config->source->open(req, config);
	if (!err || err == -ENOMEM || req->options.counters == PMUTAP_COUNTERS_DIRECT)
		return err;

	req->direct_err = err;
	req->direct_reason = req->reason;
	req->reason = NULL;
	return -ENOENT;
}

int pmutap_source_open(struct pmutap_request *req, struct pmutap_config *config)
{
	const struct pmutap_config blank = *config;
	int err = -ENOENT;

	mutex_lock(&sources_mutex);
	for_each_source(s) {
		*config = blank;
		config->source = *s;
		err = (*s)->hardware ? open_direct(req, config) : (*s)->open(req, config);
		if (err != -ENOENT)
			break;
	}
	mutex_unlock(&sources_mutex);

	if (err == -ENOENT && req->direct_err)
		return pmutap_refuse(req, req->direct_err, req->direct_reason);
	return err;
}

void pmutap_source_close(const struct pmutap_config *config)
{
	mutex_lock(&sources_mutex);
	if (config->source->close)
		config->source->close(config);
	mutex_unlock(&sources_mutex);
}

/* @configs are all hardware events, and a machine has one source of those. */
bool pmutap_source_fits(const struct pmutap_config *const *configs, unsigned int nr, int cpu)
{
	bool fits;

	mutex_lock(&sources_mutex);
	fits = configs[0]->source->fits(configs, nr, cpu);
	mutex_unlock(&sources_mutex);
	return fits;
}

void pmutap_source_cpu_up(void)
{
	for_each_source(s)
		if ((*s)->cpu_up)
			(*s)->cpu_up();
}

void pmutap_source_cpu_down(void)
{
	for_each_source(s)
		if ((*s)->cpu_down)
			(*s)->cpu_down();
}

static void exit_before(const struct pmutap_source *const *s)
{
	while (s-- > sources)
		if ((*s)->exit)
			(*s)->exit();
}

int pmutap_source_init(void)
{
	for_each_source(s) {
		int err = (*s)->init ? (*s)->init() : 0;

		if (err) {
			exit_before(s);
			return err;
		}
	}
	return 0;
}

void pmutap_source_exit(void)
{
	exit_before(sources + ARRAY_SIZE(sources));
}
