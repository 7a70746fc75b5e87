// SPDX-License-Identifier: GPL-2.0-only
// cflags: -momit-leaf-frame-pointer
/* Frame pointers in all but the leaves, as arm64 compilers have it by default. */
#include "leaves.h"
