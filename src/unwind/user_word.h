/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the current task's memory a word at a time, after pmutap_arch_open_user(). */
#ifndef PMUTAP_UNWIND_USER_WORD_H
#define PMUTAP_UNWIND_USER_WORD_H

#include "compat/uaccess.h"
#include "unwind/arch.h"

/* The highest address of a word in user space. */
#define PMUTAP_LAST_WORD	(TASK_SIZE_MAX - sizeof(u64))

/* The caller has checked @address against that.  These fit the walkers' operations. */
static __always_inline bool pmutap_read_checked_word(void *unused, u64 address, u64 *word)
{
	u64 value;

	unsafe_get_user(value, (const u64 __user *)pmutap_arch_user_nospec(address, PMUTAP_LAST_WORD + 1),
			fault);
	*word = value;
	return true;
fault:
	return false;
}

static __always_inline bool pmutap_read_own_word(void *unused, u64 address, u64 *word)
{
	return address <= PMUTAP_LAST_WORD && pmutap_read_checked_word(unused, address, word);
}

#endif /* PMUTAP_UNWIND_USER_WORD_H */
