/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Kbuild puts this before every file.  GCC before 13.3 can miscompile the outputs of "asm goto", as
 * in unsafe_get_user(), and does so in the walk by tables.  The kernel's configuration is no guard:
 * before 6.10 it allows them, and it describes the compiler that built the kernel, not this one.
 */
#ifndef PMUTAP_COMPAT_COMPILER_H
#define PMUTAP_COMPAT_COMPILER_H

#if defined(GCC_VERSION) && GCC_VERSION < 130300
#undef CONFIG_CC_HAS_ASM_GOTO_OUTPUT
#undef CONFIG_CC_HAS_ASM_GOTO_TIED_OUTPUT
#endif

/* The kernel has this from 6.4. */
#ifndef __flatten
#define __flatten	__attribute__((flatten))
#endif

#endif /* PMUTAP_COMPAT_COMPILER_H */
