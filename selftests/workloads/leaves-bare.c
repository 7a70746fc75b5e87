// SPDX-License-Identifier: GPL-2.0-only
// cflags: -fomit-frame-pointer
/* No frame pointers, as in most of Debian. */
#include "leaves.h"
