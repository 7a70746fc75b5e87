// SPDX-License-Identifier: GPL-2.0-only
// cflags: -fomit-frame-pointer -fPIC
// ldflags: -shared
#define PLUGIN	plugin_a
#define FRAME	200
#include "plugin.h"
