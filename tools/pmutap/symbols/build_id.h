/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading build ids from ELF files, the running kernel and the vDSO. */
#ifndef PMUTAP_SYMBOLS_BUILD_ID_H
#define PMUTAP_SYMBOLS_BUILD_ID_H

#include <libelf.h>
#include <stdbool.h>
#include <stddef.h>

#include "perfdata/format.h"

#define BUILD_ID_HEX_SIZE	(2 * PERFDATA_BUILD_ID_MAX + 1)

/*
 * An id that is longer than @bytes is cut, and a shorter one padded with zeroes.  A @size
 * of zero means that there is no id.
 */
struct build_id {
	__u8 size;
	__u8 bytes[PERFDATA_BUILD_ID_MAX];
};

void build_id_set(struct build_id *id, const void *bytes, size_t size);
bool build_id_equal(const struct build_id *a, const struct build_id *b);
char *build_id_hex(const struct build_id *id, char hex[BUILD_ID_HEX_SIZE]);

/* These leave size zero and return false if there is no id to be had. */
bool build_id_of_elf(Elf *elf, struct build_id *id);
bool build_id_of_fd(int fd, struct build_id *id);
/* Of the running kernel's @module, or of the kernel itself for NULL. */
bool build_id_of_kernel(const char *module, struct build_id *id);

/* The vDSO of this process as an ELF image, or NULL. */
const void *own_vdso(size_t *size);
bool build_id_of_vdso(struct build_id *id);

#define PERFDATA_CACHE_ENV	"PERF_BUILDID_DIR"
#define PERFDATA_CACHE_HOME	".debug"

/* The cache's directory, to be freed, or NULL if the user has no home. */
char *build_id_cache_dir(void);

#endif /* PMUTAP_SYMBOLS_BUILD_ID_H */
