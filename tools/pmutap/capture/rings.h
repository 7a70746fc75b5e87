/* SPDX-License-Identifier: GPL-2.0-only */
/* How large a recording's rings are, and mapping them within the limits. */
#ifndef PMUTAP_CAPTURE_RINGS_H
#define PMUTAP_CAPTURE_RINGS_H

#include "capture/sampling.h"

__must_check int rings_map_sideband(struct pmutap_session *session, size_t nr_cpus);
/* *@ring_bytes gets the size of each ring. */
__must_check int rings_map_samples(struct pmutap_session *session, const struct sampling *sampling,
				   const struct target *target, const struct backend *backend,
				   size_t nr_cpus, size_t *ring_bytes);

#endif
