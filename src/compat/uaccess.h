/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COMPAT_UACCESS_H
#define PMUTAP_COMPAT_UACCESS_H

#include <linux/uaccess.h>

/* arm64 got this when it lost set_fs(), in 5.11. */
#if defined(CONFIG_ARM64) && !defined(TASK_SIZE_MAX)
#define TASK_SIZE_MAX	(UL(1) << VA_BITS)
#endif

/*
 * Begin and end a read of user memory that must not fault.  On a kernel that has
 * set_fs(), the task may have been interrupted with the kernel's address limit, where
 * such a read is fatal.
 */
struct pmutap_nofault {
#ifdef CONFIG_SET_FS
	mm_segment_t limit;
#endif
};

static __always_inline void pmutap_nofault_begin(struct pmutap_nofault *saved)
{
#ifdef CONFIG_SET_FS
	saved->limit = force_uaccess_begin();
#endif
	pagefault_disable();
}

static __always_inline void pmutap_nofault_end(const struct pmutap_nofault *saved)
{
	pagefault_enable();
#ifdef CONFIG_SET_FS
	force_uaccess_end(saved->limit);
#endif
}

/*
 * These read inside user_read_access_begin().  A fault sets *@fault, which is otherwise left alone,
 * so a loop need not clear and test it for each word.  unsafe_get_user() does that where it has no
 * "asm goto", and on arm64 before 6.11 it checks the address again too.
 */

#if defined(CONFIG_ARM64) && defined(_ASM_EXTABLE_UACCESS_ERR_ZERO) && \
	!defined(CONFIG_ARM64_SW_TTBR0_PAN)
#define PMUTAP_HAVE_BARE_LDTR
#endif

#if defined(CONFIG_X86_64) && defined(EX_TYPE_EFAULT_REG) && !defined(CONFIG_CC_HAS_ASM_GOTO_OUTPUT)
#define PMUTAP_HAVE_BARE_MOV
#endif

/* A fault leaves *@word as it was. */
static __always_inline void pmutap_get_user_word(const u64 __user *from, u64 *word, long *fault)
{
#ifdef PMUTAP_HAVE_BARE_MOV
	asm volatile("1:	movq	%2, %0\n"
		     "2:\n"
		     _ASM_EXTABLE_TYPE_REG(1b, 2b, EX_TYPE_EFAULT_REG, /* fault */%1)
		     : "+r" (*word), "+r" (*fault)
		     : "m" (*(const u64 __force *)from));
#elif defined(PMUTAP_HAVE_BARE_LDTR)
	asm volatile("1:	ldtr	%0, [%2]\n"
		     "2:\n"
		     _ASM_EXTABLE_UACCESS_ERR(1b, 2b, /* fault */%w1)
		     : "+r" (*word), "+r" (*fault)
		     : "r" (__uaccess_mask_ptr(from)));
#else
	u64 value;

	unsafe_get_user(value, from, failed);
	*word = value;
	return;
failed:
	*fault = -EFAULT;
#endif
}

static __always_inline u64 pmutap_user_word_or_zero(const u64 __user *from)
{
	u64 word = 0;

#ifdef PMUTAP_HAVE_BARE_MOV
	asm volatile("1:	movq	%1, %0\n"
		     "2:\n"
		     _ASM_EXTABLE_TYPE_REG(1b, 2b, EX_TYPE_ZERO_REG, /* word */%0)
		     : "=r" (word)
		     : "m" (*(const u64 __force *)from));
#else
	long fault = 0;

	pmutap_get_user_word(from, &word, &fault);
#endif
	return word;
}

/* A fault zeroes *@first, and leaves *@second as it was. */
static __always_inline void pmutap_get_user_pair(const u64 __user *from, u64 *first, u64 *second,
						 long *fault)
{
#ifdef PMUTAP_HAVE_BARE_LDTR
	asm volatile("1:	ldtr	%0, [%3]\n"
		     "2:	ldtr	%1, [%3, #8]\n"
		     "3:\n"
		     _ASM_EXTABLE_UACCESS_ERR_ZERO(1b, 3b, /* fault */%w2, /* zeroed */%0)
		     _ASM_EXTABLE_UACCESS_ERR_ZERO(2b, 3b, /* fault */%w2, /* zeroed */%0)
		     : "=&r" (*first), "+&r" (*second), "+&r" (*fault)
		     : "r" (__uaccess_mask_ptr(from)));
#else
	pmutap_get_user_word(from, first, fault);
	if (likely(!*fault))
		pmutap_get_user_word(from + 1, second, fault);
	if (unlikely(*fault))
		*first = 0;
#endif
}

#endif /* PMUTAP_COMPAT_UACCESS_H */
