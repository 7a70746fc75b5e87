/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing the build-id cache; profile/format.h has its layout.  A failure is a warning. */
#ifndef PMUTAP_RECORD_CACHE_H
#define PMUTAP_RECORD_CACHE_H

#include "symbols/build_id.h"

bool cache_has_elf(const struct build_id *id);
void cache_add_elf(const struct build_id *id, const char *name, int fd);
void cache_add_vdso(const struct build_id *id);
/* Reading all of kallsyms is slow, so it is done only if @layout is not as last time. */
void cache_add_kallsyms(const struct build_id *id, const char *layout);

#endif
