/* ompd-check runs a program and checks what OMPD says of it.

     ompd-check [-a API-VERSION] [-d] [-i] [-s] [-c STOPS] PROGRAM ARGUMENT...

   The options are those of struct options.  It prints its counts, and exits
   with 0 if all was well, 1 after a violation, and 2 if it could not run.

   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "invariants.h"
#include "model.h"
#include "pace.h"
#include "report.h"
#include "symbols.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum
{
  RUNTIME_READY = OMPD_BREAKPOINTS,
  STATEMENT,
  LIBRARIES_CHANGED,
  BREAKPOINTS
};

static const char *const symbols[BREAKPOINTS] = {
  "ompd_bp_thread_begin",     "ompd_bp_thread_end",   "ompd_bp_parallel_begin",
  "ompd_bp_parallel_end",     "ompd_bp_task_begin",   "ompd_bp_task_end",
  "ompd_bp_device_begin",     "ompd_bp_device_end",   "ompd_bp_teams_begin",
  "ompd_bp_teams_end",	      "ompd_bp_target_begin", "ompd_bp_target_end",
  "ompd_dll_locations_valid", "truth_stop",	      "_dl_debug_state",
};

struct options options = { .api_version = 202411 };
static unsigned long hits[BREAKPOINTS], stops, steps;

static bool
read_live (target_t *target, uint64_t address, size_t size, void *buffer)
{
  return tracee_read (((struct process_notes *) target)->process, address,
		      size, buffer);
}

static uint64_t
look_up_live (target_t *target, const char *name)
{
  const struct process *process = ((struct process_notes *) target)->process;
  return find_symbol (process->threads->lwp, name);
}

static void
list_threads (struct process *process)
{
  target_t *target = &process->notes->target;
  target->thread_count = 0;
  for (struct thread *thread = process->threads; thread; thread = thread->next)
    {
      if (thread->notes == NULL)
	thread->notes = allocate (sizeof *thread->notes);
      target->threads = resize (target->threads, target->thread_count + 1,
				sizeof *target->threads);
      /* In glibc, a pthread_t is the thread pointer.  A leaf function may use
	 the 128 bytes under the stack pointer.  */
      target->threads[target->thread_count++] = (gompd_native_thread_t){
	.pthread = thread->registers.fs_base,
	.lwp = thread->lwp,
	.stack_pointer = thread->registers.rsp - 128,
      };
    }
}

static void
plant_breakpoints (struct process *process)
{
  for (int i = 0; i < BREAKPOINTS; i++)
    if (process->breakpoints[i] == 0)
      tracee_set_breakpoint (process, i,
			     find_symbol (process->threads->lwp, symbols[i]));
}

/* Check that the first library in ompd_dll_locations that can be loaded is
   the one that this tool is linked with.  The last but one does not count: it
   is in the prefix, where "make install" may have put another copy.  */

static void
check_locations (struct process *process)
{
  uint64_t entry = find_symbol (process->threads->lwp, "ompd_dll_locations");
  uint64_t name;
  void *library = NULL;
  for (tracee_read (process, entry, sizeof entry, &entry);
       library == NULL && tracee_read (process, entry, sizeof name, &name)
       && name != 0;
       entry += sizeof name)
    {
      uint64_t next[2] = { 0 };
      tracee_read (process, entry + sizeof name, sizeof next, next);
      if (next[0] != 0 && next[1] == 0)
	continue;

      char path[4096] = "";
      tracee_read (process, name, sizeof path - 1, path);
      library = dlopen (path, RTLD_LAZY);
    }
  expect (library != NULL
	      && library == dlopen ("libgompd.so.1", RTLD_LAZY | RTLD_NOLOAD),
	  "ompd_dll_locations does not lead to the library under test");
}

static void
open_space (struct process_notes *notes)
{
  require (ompd_process_initialize (&notes->target, &notes->space)
	       == ompd_rc_ok,
	   "ompd_process_initialize");
  load_catalog (notes->space, options.api_version);
}

static void
started (struct process *process)
{
  process->notes = allocate (sizeof *process->notes);
  process->notes->process = process;
  process->notes->target.read = read_live;
  process->notes->target.look_up = look_up_live;
  process->notes->text_start = find_symbol (process->pid, "_init");
  process->notes->text_end = find_symbol (process->pid, "_fini");
  plant_breakpoints (process);
}

/* The child goes on with its parent's tasks, under handles of its own.  */

static void
forked (struct thread *parent, struct process *child)
{
  struct process_notes *notes = child->notes = allocate (sizeof *notes);
  *notes = *parent->process->notes;
  notes->process = child;
  notes->target.threads = NULL;
  notes->main_thread_is_open = false;
  notes->just_forked = true;
  for (truth_t i = 1; i <= notes->last_entity; i++)
    {
      entity (notes, i)->handle = NULL;
      if (entity (notes, i)->lwp == parent->lwp)
	entity (notes, i)->lwp = child->pid;
    }
  list_threads (child);
  if (parent->notes != NULL)
    *child->threads->notes
	= (struct thread_notes){ .current = parent->notes->current,
				 .begins = parent->notes->begins };
  if (notes->space != NULL)
    open_space (notes);
}

static void
hit (struct thread *thread, int breakpoint)
{
  struct process *process = thread->process;
  struct process_notes *notes = process->notes;
  set_scene ("%s, hit %lu", symbols[breakpoint], ++hits[breakpoint]);
  list_threads (process);
  if (breakpoint == LIBRARIES_CHANGED)
    {
      plant_breakpoints (process);
      return;
    }
  if (breakpoint == RUNTIME_READY)
    {
      check_locations (process);
      open_space (notes);
    }
  require (notes->space != NULL, "the runtime has not announced itself");

  if (options.corpus_stops != 0 && stops >= options.corpus_stops)
    {
      for (int i = 0; i < OMPD_BREAKPOINTS; i++)
	tracee_lift_breakpoint (process, i);
      return;
    }
  stops++;
  notes->just_forked = false;
  if (breakpoint == STATEMENT)
    hear_statement (thread);
  else if (breakpoint < OMPD_BREAKPOINTS)
    check_breakpoint (thread, breakpoint);
  check_healthy (notes);
  release_answers ();
  check_invariants (notes->space, &notes->target);
}

static void
stepped (struct thread *thread)
{
  struct process *process = thread->process;
  struct process_notes *notes = process->notes;
  list_threads (process);

  /* A step within the program's own code changes nothing in the runtime.  */
  uint64_t pc = thread->registers.rip;
  bool was_in_program = thread->notes->in_program;
  thread->notes->in_program = notes->text_start <= pc && pc < notes->text_end;
  if (was_in_program && thread->notes->in_program)
    return;

  steps++;
  set_scene ("step %" PRIu64 ", at %s%+" PRId64, process->clock,
	     symbols[RUNTIME_READY],
	     (int64_t) (pc - process->breakpoints[RUNTIME_READY]));
  take_samples (process);
  release_answers ();
  check_invariants (notes->space, &notes->target);
}

/* Whether the program has passed all of its breakpoints under our eyes.  */

static bool
saw_everything (void)
{
  return options.corpus_stops == 0 || stops < options.corpus_stops;
}

static void
thread_exited (struct thread *thread)
{
  struct process_notes *notes = thread->process->notes;
  struct thread_notes *own = thread->notes;
  if (own == NULL)
    return;
  set_scene ("the exit of a thread");
  check_samples (thread, own);
  if (saw_everything ())
    check_thread_exit (thread);
  for (truth_t i = 1; i <= notes->last_entity; i++)
    {
      struct entity *task = entity (notes, i);
      if (task->lwp == thread->lwp && task->generating == 0)
	task->phase = entity (notes, task->region)->phase = ENDED;
    }
  if (own->self != 0)
    entity (notes, own->self)->phase = ENDED;
}

static void
exited (struct process *process, int status)
{
  set_scene ("the exit of a process");
  printf ("status %d\n", status);
  if (options.corpus_stops == 0)
    {
      expect_equal (status, 0, "the wait status");
      expect (!process->notes->main_thread_is_open,
	      "the main thread has passed no end");
    }
  release_kept_handles (process->notes);
  release_handle (SPACE_HANDLE, process->notes->space);
}

int
main (int argc, char **argv)
{
  for (int option; (option = getopt (argc, argv, "+a:c:dis")) != -1;)
    if (option == 'a')
      options.api_version = atol (optarg);
    else if (option == 'c')
      options.corpus_stops = atol (optarg);
    else if (option == 'd')
      options.debug = true;
    else if (option == 'i')
      options.all_icvs = true;
    else if (option == 's')
      options.may_hang = true;
    else
      return 2;
  require (optind < argc, "no program is named");
  require (ompd_initialize (options.api_version, &callbacks) == ompd_rc_ok,
	   "ompd_initialize");

  const struct tracee_client client
      = { started, forked, hit, stepped, thread_exited, exited, next_to_step };
  tracee_run (argv + optind, &client);

  set_scene ("the end");
  expect_equal (ompd_finalize (), ompd_rc_ok, "the code of ompd_finalize");
  if (options.corpus_stops == 0)
    {
      expect (hits[STATEMENT] > 0, "the program has stated nothing");
      expect_equal (usage.blocks, 0, "the number of leaked blocks");
    }
  if (options.all_icvs)
    check_all_icvs_stated ();
  for (int i = 0; i < LIBRARIES_CHANGED; i++)
    printf ("%s %lu\n", symbols[i], hits[i]);
  printf ("stops %lu\nsteps %lu\n", stops, steps);
  return verdict ();
}
