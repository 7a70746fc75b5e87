// SPDX-License-Identifier: GPL-2.0-only
#include "program.h"

SEC("perf_event")
int keep_all(void *ctx)
{
	return 1;
}
