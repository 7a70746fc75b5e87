// SPDX-License-Identifier: GPL-2.0-only
// cflags: -fomit-frame-pointer -fPIC
// ldflags: -shared
#define PLUGIN	plugin_b
#define FRAME	400
#include "plugin.h"
