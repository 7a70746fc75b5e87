/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Differential testing.  A client is run twice, each time in a new process:
 * on the kernel's perf, then on the module.  It notes what it sees, and the two
 * transcripts must agree.
 */
#ifndef SELFTESTS_TRANSCRIPT_H
#define SELFTESTS_TRANSCRIPT_H

#include <stdbool.h>

bool backends_agree(void (*client)(void));

/* Name the case of a loop, for the report of a difference. */
void note_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

void note_shared(int line, const char *what, long long value);
void note_known(int line, const char *what, long long value, long long low, long long high);

/* Both see the same value. */
#define SAME(value)	note_shared(__LINE__, #value, value)

/* The right value is known, and both see it. */
#define BETWEEN(value, low, high) note_known(__LINE__, #value, value, low, high)
#define IS(value, expected) ({							\
	long long expected_ = (expected);					\
	note_known(__LINE__, #value, value, expected_, expected_);		\
})
#define ABOUT(value, expected, percent) ({					\
	double middle_ = (expected), margin_ = middle_ * (percent) / 100;	\
	note_known(__LINE__, #value, value, middle_ - margin_, middle_ + margin_); \
})
#define HOLDS(condition)	note_known(__LINE__, #condition, !!(condition), 1, 1)

/* A deliberate difference; Documentation/compatibility.md gives the reason for each. */
#define DIFFERS(value, on_kernel, on_module) \
	IS(value, default_backend() == ON_MODULE ? (on_module) : (on_kernel))

/* Let the kernel finish freeing things; it does that in interrupts, which a task pays for. */
void settle(void);

#endif /* SELFTESTS_TRANSCRIPT_H */
