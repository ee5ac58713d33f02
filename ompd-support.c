/* OMPD in the runtime: OMP_DEBUG, the symbols that a tool looks for, and the
   hooks that are off the hot paths.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "libgomp.h"

#ifdef LIBGOMP_OMPD

#if !GOMPD_ON_DEVICE
#include <ctype.h>
#include <dlfcn.h>
#endif
#include <limits.h>
#include <string.h>
#include <strings.h>

#define LIBRARY_NAME "libgompd.so.1"

#ifdef __cplusplus
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE
#endif

/* Each keeps an address of its own and is really called.  */
#define EMPTY_FUNCTION(name) \
  C_LINKAGE __attribute__ ((noipa)) void name (void) { __asm__ volatile(""); }

#if GOMPD_ON_DEVICE

/* PTX has no aliases.  */
#define DEFINE_BREAKPOINT(name)   \
  EMPTY_FUNCTION (ompd_bp_##name) \
  void gompd_bp_##name (void) { ompd_bp_##name (); }
GOMPD_FOREACH_BREAKPOINT (DEFINE_BREAKPOINT)

#define team_count() omp_get_num_teams ()
#define team_number() omp_get_team_num ()

#else

#define team_count() (gomp_thread ()->num_teams + 1)
#define team_number() (gomp_thread ()->team_num)

/* The hidden alias saves a trip through the PLT.  */
#define DEFINE_BREAKPOINT(name)   \
  EMPTY_FUNCTION (ompd_bp_##name) \
  void gompd_bp_##name (void) __attribute__ ((alias ("ompd_bp_" #name)));

const char **ompd_dll_locations;
EMPTY_FUNCTION (ompd_dll_locations_valid)
GOMPD_FOREACH_BREAKPOINT (DEFINE_BREAKPOINT)

/* Is TEXT the word WORD, in either case, followed by blanks at most?  */

static bool
is_word (const char *text, const char *word)
{
  if (strncasecmp (text, word, strlen (word)) != 0)
    return false;
  for (text += strlen (word); isspace ((unsigned char) *text); text++)
    ;
  return *text == '\0';
}

static bool
parse_omp_debug (void)
{
  const char *value = getenv ("OMP_DEBUG");
  if (value == NULL)
    return false;
  while (isspace ((unsigned char) *value))
    value++;
  if (is_word (value, "enabled"))
    return true;
  if (*value != '\0' && !is_word (value, "disabled"))
    gomp_error ("Invalid value for environment variable OMP_DEBUG; "
		"use enabled or disabled");
  return false;
}

/* Name the library beside this one first: that holds in a build tree and in
   an installation that has been moved.  */

static void
publish_locations (void)
{
  static char beside[PATH_MAX];
  static const char *locations[]
      = { beside, GOMPD_LIBRARY_PATH, LIBRARY_NAME, NULL };

  /* Referring to the table also keeps it in a static link.  */
  Dl_info self;
  const char *slash
      = dladdr (&gompd_layout, &self) ? strrchr (self.dli_fname, '/') : NULL;
  size_t length = slash ? slash + 1 - self.dli_fname : 0;
  bool found = slash && length + sizeof LIBRARY_NAME <= sizeof beside;
  if (found)
    {
      memcpy (beside, self.dli_fname, length);
      memcpy (beside + length, LIBRARY_NAME, sizeof LIBRARY_NAME);
    }
  gompd_order ();
  ompd_dll_locations = found ? locations : locations + 1;
  ompd_dll_locations_valid ();
}

/* The environment has been read, and gave STACKSIZE and WAIT_POLICY.  */

void
gompd_initialize (unsigned long stacksize, int wait_policy)
{
  gompd_runtime.stacksize = stacksize;
  gompd_runtime.wait_policy = wait_policy;
  pthread_attr_getstacksize (&gomp_thread_attr,
			     &gompd_runtime.worker_stack_size);
  gompd_runtime.debug = parse_omp_debug ();
  gompd_list_loader ();
  publish_locations ();
}

#endif /* !GOMPD_ON_DEVICE */

#if GOMPD_LOCKS_NAME_OWNER

/* Wait for MUTEX, of KIND.  The caller has SEEN that word in it, or 0 if the
   thread had no serial number to try with.  */

void
gompd_mutex_lock_slow (gomp_mutex_t *mutex, int seen, int kind)
{
  int serial = gompd_lock_word ();

  /* Once it has won, any thread finds its own name in the word.  Only here
     does that mean that it waits for itself.  */
  bool held = serial != GOMPD_NO_SERIAL && (seen == serial || seen == -serial);
  GOMPD_WAIT_WITH (kind, object, mutex, gompd_wait.number = held);
  if (seen != 0
      || !__atomic_compare_exchange_n (mutex, &seen, serial, false,
				       MEMMODEL_ACQUIRE, MEMMODEL_RELAXED))
    gomp_mutex_lock_slow (mutex, seen);
}

#endif

/* Publish the linked ACTIVITY in a thread that may be new to OpenMP.  */

static void
publish (struct gompd_activity *activity)
{
  struct gompd_thread *self = gompd_self ();
  if (__builtin_expect (self->serial == 0, 0))
    {
      gompd_thread_begin ();
      gompd_link (self, activity);
    }
  gompd_publish (self, activity);
}

static const struct gomp_target_task *
target_task_of (const struct gompd_activity *activity)
{
  const struct gomp_task *task = (const struct gomp_task *) activity->object;
  return (const struct gomp_target_task *) task->fn_data;
}

/* Publish ACTIVITY, a new thread's first task or a target task.  A task for a
   device runs twice: it begins as it starts the device, and ends after it has
   fetched the results.  Its NUMBER says that this is the second time.  */

void
gompd_odd_task_begin (struct gompd_activity *activity)
{
  activity->number
      = (activity->detail == NULL
	 && target_task_of (activity)->state == GOMP_TARGET_TASK_FINISHED);
  publish (activity);
  if (!activity->number)
    gompd_pass (task_begin);
}

bool
gompd_target_task_ends (const struct gompd_activity *activity)
{
  const struct gomp_target_task *target = target_task_of (activity);
  return (activity->number || target->fn == NULL
	  || target->state == GOMP_TARGET_TASK_FALLBACK);
}

static void
push_region (struct gompd_activity *region, int kind, const void *fn,
	     enum gompd_phase phase, unsigned number)
{
  region->kind = kind;
  region->phase = phase;
  region->number = number;
  region->object = fn;
  gompd_link (gompd_self (), region);
  publish (region);
}

/* The thread has met a teams construct, and knows how many teams run FN.  */

void
gompd_teams_begin (struct gompd_league *league, void (*fn) (void *))
{
  push_region (&league->teams, GOMPD_TEAMS, (const void *) fn, GOMPD_STARTING,
	       team_count ());
  gompd_pass (teams_begin);
}

static void
end_team (struct gompd_league *league)
{
  if (gompd_self ()->link.top != &league->team)
    return;
  gompd_pass (task_end);
  gompd_pop (&league->team);
}

/* The host runs the teams of LEAGUE one after another: go on to the next.  */

void
gompd_team_begin (struct gompd_league *league)
{
  end_team (league);
  push_region (&league->team, GOMPD_TEAM, league->teams.object, GOMPD_RUNNING,
	       team_number ());
  gompd_pass (task_begin);
}

void
gompd_teams_end (struct gompd_league *league)
{
  end_team (league);
  gompd_change_phase (&league->teams, GOMPD_ENDING);
  gompd_pass (teams_end);
  gompd_pop (&league->teams);
}

/* Inside a target region the program itself loops over the teams.  This is
   its FIRST call or a later one, and there is one MORE team or none.  */

void
gompd_target_teams (bool first, bool more)
{
  struct gompd_activity *top = gompd_self ()->link.top;
  if (top == NULL || top->kind != (first ? GOMPD_TARGET : GOMPD_TEAM))
    return;

  size_t offset = first ? offsetof (struct gompd_target, activity) : 0;
  struct gompd_league *league
      = (struct gompd_league *) ((char *) top - offset);
  if (first)
    gompd_teams_begin (league, (void (*) (void *)) top->object);
  if (more)
    gompd_team_begin (league);
  else
    gompd_teams_end (league);
}

/* The thread has put its state aside in SAVED, to run FN as a target region.
   It calls gompd_target_run and gompd_target_end around FN.  */

void
gompd_target_begin (struct gompd_target *target, void (*fn) (void *),
		    struct gomp_thread *saved)
{
  target->activity.detail = saved;
  push_region (&target->activity, GOMPD_TARGET, (const void *) fn,
	       GOMPD_STARTING, 0);
}

void
gompd_target_run (void)
{
  gompd_change_phase (gompd_self ()->link.top, GOMPD_RUNNING);
  gompd_pass (target_begin);
  gompd_pass (task_begin);
}

void
gompd_target_end (void)
{
  gompd_pass (task_end);
  gompd_pass (target_end);
  gompd_change_phase (gompd_self ()->link.top, GOMPD_CLOSING);
}

#endif /* LIBGOMP_OMPD */
