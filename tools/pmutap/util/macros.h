/* SPDX-License-Identifier: GPL-2.0-only */
/* The few of the kernel's idioms that the tools use. */
#ifndef PMUTAP_UTIL_MACROS_H
#define PMUTAP_UTIL_MACROS_H

#define __printf(string, first)	__attribute__((format(printf, string, first)))
#define __noreturn		__attribute__((noreturn))
#define __must_check		__attribute__((warn_unused_result))

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define ALIGN(value, to)	(((value) + (to) - 1) / (to) * (to))

#define min(a, b)	({ typeof(a) a_ = (a); typeof(b) b_ = (b); a_ < b_ ? a_ : b_; })
#define max(a, b)	({ typeof(a) c_ = (a); typeof(b) d_ = (b); c_ > d_ ? c_ : d_; })

#define NSEC_PER_USEC	1000ULL
#define NSEC_PER_MSEC	1000000ULL
#define NSEC_PER_SEC	1000000000ULL

/* @amount in the ratio of @part to @whole, with no overflow on the way. */
#define SCALE(amount, part, whole)	((uint64_t)((__uint128_t)(amount) * (part) / (whole)))

/* For a function that compares: negative, zero or positive. */
#define ORDER(a, b)	((a) < (b) ? -1 : (a) > (b))

#endif
