// SPDX-License-Identifier: GPL-2.0-only
// arch: arm64
// cflags: -momit-leaf-frame-pointer -mbranch-protection=pac-ret+leaf
/* Every return address carries a pointer authentication code. */
#include "leaves.h"
