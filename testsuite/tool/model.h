/* What ompd-check knows of a process without asking OMPD, and the parts of
   the tool that hold OMPD's answers against it.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef MODEL_H
#define MODEL_H

#include "ask.h"
#include "recording.h"
#include "statement.h"
#include "tracee.h"
#include "truth.h"

#define MAX_ENTITIES 4096

enum phase
{
  RUNNING,
  /* Its body is done, but the program cannot tell if it is complete.  */
  LEFT,
  ENDED
};

/* A thread, a region or a task.  Entities name each other by index, and 0
   names none.  */
struct entity
{
  enum handle_kind kind;
  enum phase phase;
  int line;
  /* The first handle that OMPD gave for it.  */
  void *handle;

  /* For a region.  */
  int generator, size, level, active_level;
  /* The task that met the construct, for a region or a task.  */
  truth_t generating;

  /* For a task.  BELOW lies under it on the stack of its thread.  */
  pid_t lwp;
  bool is_explicit;
  truth_t region, below;
  int thread_num;
  struct body body;
};

struct process_notes
{
  target_t target;
  struct process *process;
  /* Null until the runtime is loaded.  */
  space_t *space;
  struct entity entities[MAX_ENTITIES];
  truth_t last_entity;
  bool main_thread_is_open, main_thread_has_ended;
  /* It may still be within fork, where the parent's threads are listed.  */
  bool just_forked;
  /* For stepping: the program's own code, and the lock to watch.  */
  uint64_t text_start, text_end, watched_lock;
};

/* The part of a thread's life between a begin and an end breakpoint.  */
struct bracket
{
  struct bracket *outer;
  int begin;
  region_t *region;
  task_t *task;
  /* The program has stated what it stands for.  */
  bool stated;
};

struct thread_notes
{
  /* Its own entity, its current task, and the task that it has just left.  */
  truth_t self, current, left;
  /* It is a thread of the program's that may not have used OpenMP yet.  */
  bool may_be_foreign;
  struct thread_truth last_seen;

  int begins, ends;
  struct bracket *bracket;
  /* The region whose end breakpoint it passed last.  */
  region_t *ended_region;

  /* While it is stepped: what it has stated last, and the answers since.  */
  int may_wait;
  bool holds, in_program;
  struct sample *samples;
};

extern struct options
{
  ompd_word_t api_version;
  /* The program will pass the breakpoints.  */
  bool debug;
  /* It makes no statements; let it go after this many stops.  */
  unsigned long corpus_stops;
  /* It states a value for every ICV that there is.  */
  bool all_icvs;
  /* It may be stuck.  */
  bool may_hang;
} options;

/* model.c */

struct entity *entity (struct process_notes *, truth_t index);
truth_t add_entity (struct process_notes *, struct entity);

/* Check that HANDLE, the answer for WHAT, is the entity INDEX.  If that is 0
   it must be null, and it may be null unless it is NEEDED.  */
void identify (struct process_notes *, truth_t index, void *handle,
	       bool needed, const char *what);

/* Check the current task of THREAD, and all that lies under it.  */
void check_stack (struct thread *thread);

/* Check that each handle that is kept still tells the truth, or is stale.  */
void check_kept_handles (struct process_notes *);
void release_kept_handles (struct process_notes *);

/* statements.c */

void hear_statement (struct thread *);

/* values.c */

/* Check the lines of TEXT, as truth_icv describes them, against TASK.  */
void check_icvs (space_t *, task_t *task, char *text);
void check_all_icvs_stated (void);

/* Check the control variables against the DISPLAY of omp_display_env.  */
void check_settings (space_t *, char *display);

/* breakpoints.c */

/* Each end follows its begin.  */
enum
{
  THREAD_BEGIN,
  THREAD_END,
  PARALLEL_BEGIN,
  PARALLEL_END,
  TASK_BEGIN,
  TASK_END,
  DEVICE_BEGIN,
  DEVICE_END,
  TEAMS_BEGIN,
  TEAMS_END,
  TARGET_BEGIN,
  TARGET_END,
  OMPD_BREAKPOINTS
};

void check_breakpoint (struct thread *, int breakpoint);

/* Check that THREAD has passed the breakpoints that its statements call
   for, and no others.  */
void check_brackets (struct thread *thread);
void check_thread_exit (struct thread *);

/* steps.c */

/* Check that a snapshot accuses nobody and has no thread too many.  Return
   the row of the thread that holds the watched lock.  */
int64_t check_healthy (struct process_notes *);

/* Ask about each thread of PROCESS, which has taken a step.  */
void take_samples (struct process *process);

/* Check THREAD's samples against its notes, and against those from BEFORE
   its statement.  */
void check_samples (struct thread *thread, const struct thread_notes *before);

#endif /* MODEL_H */
