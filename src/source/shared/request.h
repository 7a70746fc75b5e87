/* SPDX-License-Identifier: GPL-2.0-only */
/* Turning an open call into the attributes of a kernel counter. */
#ifndef PMUTAP_SOURCE_SHARED_REQUEST_H
#define PMUTAP_SOURCE_SHARED_REQUEST_H

#include "source/shared/counters.h"

/* The open operations of the two sources, whose counters will call @handler. */
int pmutap_shared_open_hardware(struct pmutap_request *req, struct pmutap_config *config,
				perf_overflow_handler_t handler);
int pmutap_shared_open_software(struct pmutap_request *req, struct pmutap_config *config,
				perf_overflow_handler_t handler);

#endif /* PMUTAP_SOURCE_SHARED_REQUEST_H */
