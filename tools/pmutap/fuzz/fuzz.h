/* SPDX-License-Identifier: GPL-2.0-only */
/* What libFuzzer calls.  Each C file here is one program; scripts/fuzz builds and runs them. */
#ifndef PMUTAP_FUZZ_FUZZ_H
#define PMUTAP_FUZZ_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed);

/* What it offers. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

#endif
