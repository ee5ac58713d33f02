/* The format in which the runtime describes itself to libgompd.  Both sides
   include this, so it knows nothing of either.  No number here may change.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef OMPD_LAYOUT_H
#define OMPD_LAYOUT_H

#include <stdint.h>

#define GOMPD_LAYOUT_MAGIC "GOMPD\r\n"
#define GOMPD_LAYOUT_FORMAT 1

/* COUNT entries, OFFSET bytes from the start of the header.  */
struct gompd_section
{
  uint32_t offset, count;
};

struct gompd_layout_header
{
  char magic[8];
  uint32_t format;
  /* Of the header and the sections together.  */
  uint32_t size;
  struct gompd_section access, sizes, constants, variables;
};

struct gompd_access_entry
{
  uint32_t id, offset, width;
};

/* The size of a struct, or the value of a constant.  */
struct gompd_number_entry
{
  uint32_t id, value;
};

struct gompd_variable_entry
{
  uint32_t id, width;
  const void *address;
};

/* Something that a thread has begun and not finished.  After each kind, what
   the OBJECT, DETAIL and NUMBER of its struct gompd_activity hold.  */
enum gompd_activity_kind
{
  /* A primary thread's part in a region: function, frame, team size.  The
     frame is the runtime's CFA, or if odd, in the application's frame.  */
  GOMPD_PARALLEL = 1,
  /* A worker's: team, primary thread, thread number.  */
  GOMPD_MEMBER = 2,
  /* A teams region on the host: function, nothing, number of teams.  */
  GOMPD_TEAMS = 3,
  /* One team's initial task: function, nothing, team number.  */
  GOMPD_TEAM = 4,
  /* A target region: function and, on the host, the saved gomp_thread and 1
     plus the number of the device that could not run it, or 0.  */
  GOMPD_TARGET = 5,
  /* An explicit task: gomp_task, function (null for a target task).  */
  GOMPD_UNDEFERRED = 6,
  GOMPD_DEFERRED = 7,

  GOMPD_FIRST_WAIT = 16,
  /* Nothing, nothing, the generation that is awaited to end, with the
     bit GOMPD_CANCELLABLE.  */
  GOMPD_EXPLICIT_BARRIER = 16,
  GOMPD_WORKSHARE_BARRIER = 17,
  GOMPD_INTERNAL_BARRIER = 18,
  /* The mutex, nothing, 1 if the thread held it already.  */
  GOMPD_LOCK = 19,
  GOMPD_NEST_LOCK = 20,
  GOMPD_CRITICAL = 21,
  GOMPD_NAMED_CRITICAL = 22,
  GOMPD_ATOMIC = 23,
  /* The semaphore, which tells the construct by where it lives.  */
  GOMPD_SEMAPHORE = 24,
  /* The counter and the value that it must exceed.  */
  GOMPD_DOACROSS = 25,
  /* The counters, in a loop nest too large for one.  */
  GOMPD_WIDE_DOACROSS = 26,
  /* The pool whose workers are being dismissed.  */
  GOMPD_POOL = 27,
  /* The device.  For a region, its function and gompd_launch_stage too.  */
  GOMPD_TARGET_RUN = 28,
  GOMPD_TARGET_MAP = 29,
  GOMPD_TARGET_UPDATE = 30,
  GOMPD_LAST_WAIT = 30
};

/* Cancelling its region releases the thread from the barrier.  */
#define GOMPD_CANCELLABLE 1

/* How far a region has come.  In the first and the last phase the thread's
   current task is still, or again, the one that met the construct.  */
enum gompd_phase
{
  GOMPD_STARTING = 0,
  /* The primary thread waits for its workers.  */
  GOMPD_GATHERING = 1,
  GOMPD_RUNNING = 2,
  /* The body has ended; the final barrier is next.  */
  GOMPD_CLOSING = 3,
  GOMPD_ENDING = 4
};

/* How far the host has come with a region for a device.  */
enum gompd_launch_stage
{
  GOMPD_LAUNCH_BEFORE = 0,
  GOMPD_LAUNCH_RUNNING = 1,
  GOMPD_LAUNCH_AFTER = 2
};

enum gompd_thread_role
{
  GOMPD_INITIAL_THREAD = 0,
  GOMPD_WORKER_THREAD = 1,
  /* The initial thread that the process began with.  */
  GOMPD_MAIN_THREAD = 2
};

enum gompd_life
{
  GOMPD_UNLISTED = 0,
  GOMPD_LISTED = 1,
  /* Still listed, and running its thread-specific data destructors.  */
  GOMPD_LEAVING = 2,
  GOMPD_ENDED = 3
};

/* A held lock has its owner's serial number in it, negated while another
   thread sleeps on it.  The thread that loaded the runtime has the first
   number, even while its record still says 0.  */
#define GOMPD_NO_SERIAL 1
#define GOMPD_LOADER_SERIAL 2

/* The schedule of a work share that is neither a loop nor sections.  */
#define GOMPD_NO_SCHEDULE (-1)

/* A thread's stamps count up from its serial number, shifted by this.  */
#define GOMPD_STAMP_SHIFT 40

#include "layout.def"

#endif /* OMPD_LAYOUT_H */
