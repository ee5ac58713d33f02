/* The reader of what threads sleep on in the kernel, whatever their runtime.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/kernel/sleeps.h"
#include "read/kernel/calls.h"
#include "read/kernel/signals.h"

/* The operations that sleep while a word has a value, and their flags.  */
#define FUTEX_WAIT 0
#define FUTEX_WAIT_BITSET 9
#define FUTEX_PRIVATE 128
#define FUTEX_REALTIME 256

/* None of these returns for a signal, and a handler may call nothing that
   would end one.  It may post a semaphore, though.  */
static const char *const sound_routines[]
    = { "pthread_mutex_lock",	 "pthread_cond_wait",
	"pthread_rwlock_rdlock", "pthread_rwlock_wrlock",
	"pthread_barrier_wait",	 "__cxa_guard_acquire" };

/* How many frames may lie between the system call and such a routine.  */
#define ROUTINE_DEPTH 4

struct reader
{
  gompd_snapshot_t *snapshot;
  const gompd_request_t *request;
  /* The addresses of the routines above, or 0, once they are looked up.  */
  bool has_routines;
  ompd_addr_t routines[COUNT_OF (sound_routines)];
};

static bool
may_be_shared (const gompd_request_t *request, ompd_addr_t address)
{
  for (size_t i = 0; i < request->shared_count; i++)
    if (request->shared[i].start <= address
	&& address < request->shared[i].end)
      return true;
  return false;
}

/* Is CALL a sleep that only another thread of this process can end?  The form
   for shared words is also used on private ones, so the mapping decides.  */

static bool
is_private_sleep (const gompd_request_t *request,
		  const struct gompd_call *call)
{
  uint32_t flags = call->arguments[1];
  uint32_t operation = flags & ~(FUTEX_PRIVATE | FUTEX_REALTIME);
  bool has_timeout = call->arguments[3] != 0;
  return (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET)
	 && !has_timeout
	 && (flags & FUTEX_PRIVATE || request->known & GOMPD_KNOWN_SHARED)
	 && !may_be_shared (request, call->arguments[0]);
}

static ompd_rc_t
read_word (gompd_space_t *space, ompd_addr_t address, uint32_t *word)
{
  uint32_t stored;
  CHECK_SOUND (address % sizeof stored == 0);
  CHECK_RET (gompd_read (space, address, sizeof stored, &stored));
  if (gompd_callbacks.device_to_host (space->context, &stored, sizeof stored,
				      1, word)
      != ompd_rc_ok)
    return ompd_rc_callback_error;
  return ompd_rc_ok;
}

/* Give the thread that CALL waits to join, or GOMPD_NONE.  The kernel clears
   its id, in its own record, as it ends.  */

static int64_t
joined_thread (const struct reader *reader, const struct gompd_call *call)
{
  static const ompd_addr_t record_size = 4096;
  for (size_t i = 0; i < reader->request->thread_count; i++)
    {
      const gompd_native_thread_t *other
	  = &reader->snapshot->thread_facts.at[i].native;
      ompd_addr_t record
	  = other->pthread ? other->pthread : other->thread_pointer;
      if (other->lwp == (uint32_t) call->arguments[2] && other->lwp != 0
	  && call->arguments[0] - record + record_size < 2 * record_size)
	return i;
    }
  return GOMPD_NONE;
}

static ompd_rc_t
look_up_routines (struct reader *reader)
{
  for (size_t i = 0; i < COUNT_OF (sound_routines); i++)
    {
      ompd_address_t found;
      ompd_rc_t rc = gompd_callbacks.symbol_addr_lookup (
	  reader->snapshot->base.space->context, NULL, sound_routines[i],
	  &found, NULL);
      CHECK_FATAL (rc);
      reader->routines[i] = rc == ompd_rc_ok ? found.address : 0;
    }
  reader->has_routines = true;
  return ompd_rc_ok;
}

/* Raise *SLEEP if THREAD sleeps in one of the sound routines.  */

static ompd_rc_t
judge_routine (struct reader *reader, const gompd_native_thread_t *thread,
	       enum gompd_sleep *sleep)
{
  if (thread->frames == NULL)
    return ompd_rc_ok;
  if (!reader->has_routines)
    CHECK_RET (look_up_routines (reader));
  for (size_t i = 0; i < thread->frame_count && i < ROUTINE_DEPTH; i++)
    for (size_t j = 0; j < COUNT_OF (sound_routines); j++)
      if (reader->routines[j] != 0
	  && reader->routines[j] == thread->frames[i].function)
	*sleep = GOMPD_SLEEPS_SOUNDLY;
  return ompd_rc_ok;
}

static ompd_rc_t
read_sleep (struct reader *reader, int64_t thread)
{
  gompd_space_t *space = reader->snapshot->base.space;
  gompd_thread_row_t *row = &reader->snapshot->threads.at[thread];
  struct gompd_thread_facts *facts
      = &reader->snapshot->thread_facts.at[thread];
  struct gompd_call call;
  CHECK_RET (gompd_read_call (space, reader->request->machine, &facts->native,
			      &call));
  facts->is_in_system_call = call.kind != GOMPD_NO_CALL;
  if (call.kind != GOMPD_FUTEX_CALL
      || !is_private_sleep (reader->request, &call))
    return ompd_rc_ok;

  /* Whoever has changed the word wakes the thread, if it sleeps at all.  */
  uint32_t word;
  CHECK_RET (read_word (space, call.arguments[0], &word));
  if (word != (uint32_t) call.arguments[2])
    return ompd_rc_ok;

  row->futex = call.arguments[0];
  if (!(call.arguments[1] & FUTEX_PRIVATE))
    row->joined = joined_thread (reader, &call);
  bool is_sound = row->joined != GOMPD_NONE || row->wait != gompd_wait_none
		  || row->state == ompt_state_idle
		  || facts->native.flags & GOMPD_NATIVE_IN_RUNTIME;
  facts->sleep = is_sound ? GOMPD_SLEEPS_SOUNDLY : GOMPD_SLEEPS_LIGHTLY;
  return is_sound ? ompd_rc_ok
		  : judge_routine (reader, &facts->native, &facts->sleep);
}

ompd_rc_t
gompd_read_sleeps (gompd_snapshot_t *snapshot, const gompd_request_t *request)
{
  struct reader reader = { .snapshot = snapshot, .request = request };
  gompd_read_handlers (snapshot, request);
  for (size_t i = 0; i < request->thread_count; i++)
    {
      struct gompd_thread_facts *facts = &snapshot->thread_facts.at[i];
      int64_t lock = snapshot->threads.at[i].lock;
      facts->is_main
	  = request->main_lwp != 0 && facts->native.lwp == request->main_lwp;
      /* A thread that spins would see another process release its lock.  */
      if (lock != GOMPD_NONE
	  && may_be_shared (request, snapshot->locks.at[lock].address))
	facts->is_held_up = false;
      CHECK_FATAL (read_sleep (&reader, i));
    }
  return ompd_rc_ok;
}
