/* The program's side of the statements.  It learns what it says from the
   OpenMP API and from the unwinder, never from OMPD.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#define _GNU_SOURCE
#include "truth.h"
#include "statement.h"
#include <assert.h>
#include <dlfcn.h>
#include <omp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unwind.h>

/* An await gives up after this many naps.  */
#define MAX_NAPS 10000

/* While it is stepped, the program says little, in few instructions.  */
static int stepped;

void __attribute__ ((noipa)) truth_stop (struct statement *statement)
{
  __asm__ volatile("" : : "r"(statement) : "memory");
}

static void
nap (void)
{
  usleep (1000);
}

/* Return the number of ITEM, in OMP_NUM_THREADS or OMP_PROC_BIND.  */

static int
item_number (const char *item)
{
  return *item == 'm'	? omp_proc_bind_master
	 : *item == 'c' ? omp_proc_bind_close
	 : *item == 's' ? omp_proc_bind_spread
			: atoi (item);
}

/* Write to FILE the ICV NAME, which is FIRST and then what is left of the
   list in VARIABLE at this level.  */

static void
state_list (FILE *file, const char *name, int first, const char *variable)
{
  const char *rest = getenv (variable);
  for (int i = 0; rest != NULL && i <= omp_get_level (); i++)
    rest = strchr (rest + 1, ',');
  fprintf (file, "%s=%d%s|%d", name, first, rest ? "+" : "", first);
  for (; rest != NULL; rest = strchr (rest + 1, ','))
    fprintf (file, ",%d", item_number (rest + 1));
  fputc ('\n', file);
}

/* Write to FILE the ICVs that the OpenMP API tells without a side effect.  */

static void
state_icvs (FILE *file)
{
  state_list (file, "nthreads", omp_get_max_threads (), "OMP_NUM_THREADS");
  state_list (file, "bind", omp_get_proc_bind (), "OMP_PROC_BIND");
  const struct
  {
    const char *name;
    long value;
  } numbers[] = {
    { "thread-num", omp_get_thread_num () },
    { "team-size", omp_get_num_threads () },
    { "levels", omp_get_level () },
    { "active-levels", omp_get_active_level () },
    { "max-active-levels", omp_get_max_active_levels () },
    { "final-task", omp_in_final () },
    { "dyn", omp_get_dynamic () },
    { "thread-limit", omp_get_thread_limit () },
    { "default-device", omp_get_default_device () },
    { "league-size", omp_get_num_teams () },
    { "team-num", omp_get_team_num () },
    { "def-allocator", omp_get_default_allocator () },
  };
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    fprintf (file, "%s=%ld\n", numbers[i].name, numbers[i].value);
}

/* Make STATEMENT, and return the reply.  Unless it has a text, the ICVs are
   its text.  */

static int64_t
say (struct statement statement)
{
  statement.thread_num = omp_get_thread_num ();
  statement.team_size = omp_get_num_threads ();
  statement.level = omp_get_level ();
  statement.active_level = omp_get_active_level ();
  char *icvs = NULL;
  if (statement.text != NULL)
    statement.text_size = strlen (statement.text);
  else if (!stepped)
    {
      FILE *file = open_memstream (&icvs, &statement.text_size);
      state_icvs (file);
      fclose (file);
      statement.text = icvs;
    }
  truth_stop (&statement);
  free (icvs);
  return statement.reply;
}

#define SAY(what, ...) \
  say ((struct statement){ .verb = SAY_##what, .line = line, __VA_ARGS__ })

truth_t
truth_here (int line)
{
  return SAY (HERE);
}

truth_t
truth_region (int line, int generator)
{
  return SAY (REGION, .number = generator);
}

void
truth_region_ended (int line, truth_t region)
{
  SAY (REGION_ENDED, .subject = region);
}

struct unwinding
{
  void *return_address;
  struct body body;
  /* How many frames older than the body have been seen, or -1.  */
  int depth;
};

static int
is_program_code (uintptr_t address)
{
  Dl_info found, own;
  return !dladdr ((void *) address, &found) || !dladdr (&stepped, &own)
	 || found.dli_fbase == own.dli_fbase;
}

/* CONTEXT has a frame's code address, and the CFA of the next newer one.  */

static _Unwind_Reason_Code
note_frame (struct _Unwind_Context *context, void *data)
{
  struct unwinding *unwinding = data;
  uintptr_t address = _Unwind_GetIP (context);
  if (unwinding->depth < 0)
    {
      unwinding->depth += address == (uintptr_t) unwinding->return_address;
      return _URC_NO_REASON;
    }
  if (unwinding->depth == 0)
    unwinding->body.cfa = _Unwind_GetCFA (context);
  else
    unwinding->body.runtime_cfas[unwinding->depth - 1]
	= _Unwind_GetCFA (context);
  return ++unwinding->depth > MAX_RUNTIME_FRAMES || is_program_code (address)
	     ? _URC_END_OF_STACK
	     : _URC_NO_REASON;
}

truth_t __attribute__ ((noipa)) truth_task (int line, truth_t origin)
{
  void *caller = __builtin_return_address (0);
  struct unwinding unwinding = { .return_address = caller, .depth = -1 };
  unwinding.body.function = (uintptr_t) _Unwind_FindEnclosingFunction (caller);
  if (!stepped)
    _Unwind_Backtrace (note_frame, &unwinding);
  return SAY (TASK, .subject = origin, .body = unwinding.body);
}

void
truth_leave (const truth_t *task)
{
  const int line = 0;
  SAY (LEAVE, .subject = *task);
}

void
truth_task_ended (int line, truth_t task)
{
  SAY (TASK_ENDED, .subject = task);
}

uint64_t
truth_await (int line, truth_t region, int number, ompt_state_t state,
	     const void *object)
{
  for (int naps = 0;; naps++)
    {
      int64_t reply = SAY (AWAIT, .subject = region, .number = number,
			   .state = state, .address = (uintptr_t) object,
			   .last_try = naps == MAX_NAPS, .text = "");
      if (reply != NOT_YET)
	return reply;
      nap ();
    }
}

void
truth_foreign (int line)
{
  SAY (FOREIGN, .text = "");
}

void
truth_icv (int line, const char *format, ...)
{
  char *text;
  va_list args;
  va_start (args, format);
  int length = vasprintf (&text, format, args);
  va_end (args);
  assert (length >= 0);
  SAY (ICV, .text = text);
  free (text);
}

void
truth_settings (int line)
{
  int saved = dup (STDERR_FILENO);
  int file = memfd_create ("settings", 0);
  dup2 (file, STDERR_FILENO);
  omp_display_env (1);
  dup2 (saved, STDERR_FILENO);
  close (saved);

  off_t size = lseek (file, 0, SEEK_END);
  char *text = calloc (1, size + 1);
  ssize_t length = pread (file, text, size, 0);
  assert (length == size);
  close (file);
  SAY (SETTINGS, .text = text);
  free (text);
}

void
truth_pace (int line, int pace, const void *lock)
{
  stepped = pace != 0;
  SAY (PACE, .number = pace, .address = (uintptr_t) lock, .text = "");
}

void
truth_may_wait (int line, ompt_state_t state)
{
  SAY (MAY_WAIT, .state = state);
}

void
truth_holds (int line, int holds)
{
  SAY (HOLDS, .number = holds);
}

void
truth_record (int line, const char *path)
{
  SAY (RECORD, .text = path);
}

void
truth_wait_for (const int *flag)
{
  while (!__atomic_load_n (flag, __ATOMIC_ACQUIRE))
    nap ();
}

void
truth_set (int *flag)
{
  __atomic_store_n (flag, 1, __ATOMIC_RELEASE);
}

void
truth_wait_for_threads (int count)
{
  /* The directory has two links of its own, and one for each thread.  */
  struct stat tasks;
  while (stat ("/proc/self/task", &tasks) == 0
	 && (int) tasks.st_nlink != count + 2)
    nap ();
}
