/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stop gate: a task's context passes between the CPU that runs the task
 * (src/sched/schedule.c) and a thread on another that disables its counter
 * (src/counter/context_call.c).  Once the disable has returned, no record
 * may appear.
 */
#include "memory.pml"

#define SWITCHES	3

bool lock, on_cpu, switched_on = true;
bool command, returned;
byte records, records_at_return;

inline take_lock()
{
	atomic { !lock -> lock = true }
}

/* hold_and_run(), on the context's CPU; it finds the task there, or gone. */
inline serve_command()
{
	if
	:: command && on_cpu -> switched_on = false; running = false; command = false
	:: command && !on_cpu -> take_lock(); switched_on = false; lock = false; command = false
	:: else
	fi
}

inline sample()
{
	if
	:: running -> records++
	:: else
	fi
}

active proctype cpu()
{
	bool running;
	byte switches;

	do
	:: switches < SWITCHES ->
		/* pmutap_context_enter() */
		if
		:: ENTER_LOCK -> take_lock(); on_cpu = true; lock = false
		:: else -> on_cpu = true
		fi;
		running = switched_on;
		serve_command();
		/* The last sample, and pmutap_context_leave() */
		ORDERED(LEAVE_RELEASE, sample(), on_cpu = false);
		running = false;
		switches++
	:: else -> break
	od;
end:	command;
	serve_command()
}

active proctype disabler()
{
	bool there, early;

	take_lock();
	if
	/* What the caller reads next may be loaded before the context's place is. */
	:: !HOLD_ACQUIRE -> early = true; records_at_return = records
	:: true
	fi;
	there = on_cpu;
	if
	:: there -> lock = false; command = true; !command; early = false
	:: else -> switched_on = false; lock = false
	fi;
	records_at_return = (early -> records_at_return : records);
	returned = true
}

active proctype watcher()
{
end:	returned && records != records_at_return;
	assert(false)
}
