/* OMPD's questions in short form, for a program that is intact.  Where the
   answer is "unavailable" or the argument is null, they return null or
   UNKNOWN.  Any other failure is a violation.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef ASK_H
#define ASK_H

#include "catalog.h"
#include "ompd-types.h"
#include <sys/types.h>

#define UNKNOWN INT64_MIN

typedef ompd_address_space_handle_t space_t;
typedef ompd_thread_handle_t thread_t;
typedef ompd_parallel_handle_t region_t;
typedef ompd_task_handle_t task_t;

enum handle_kind
{
  NO_HANDLE,
  SPACE_HANDLE,
  THREAD_HANDLE,
  REGION_HANDLE,
  TASK_HANDLE
};

struct frames
{
  ompd_frame_info_t exit, enter;
};

/* Whether RC, from ROUTINE, is ok.  */
bool answered (ompd_rc_t rc, const char *routine);

/* Each handle that is returned lasts until release_answers, unless it is
   passed to keep.  */
void release_answers (void);
void *keep (void *handle);
void release_handle (enum handle_kind, void *handle);

thread_t *ask_thread (space_t *, pid_t lwp);
thread_t *ask_pthread (space_t *, uint64_t pthread);
thread_t *ask_member (region_t *, int number);
region_t *ask_current_region (thread_t *);
region_t *ask_enclosing (region_t *);
region_t *ask_task_region (task_t *);
task_t *ask_current_task (thread_t *);
task_t *ask_generating (task_t *);
task_t *ask_scheduling (task_t *);
task_t *ask_member_task (region_t *, int number);

int64_t ask_thread_id (thread_t *, ompd_thread_id_t kind);
int64_t ask_state (thread_t *, ompd_wait_id_t *wait_id);
int64_t ask_function (task_t *);
bool ask_frames (task_t *, struct frames *);

/* The kind of handle that goes with SCOPE.  */
enum handle_kind scope_handle_kind (ompd_scope_t scope);

/* Return the handle that reads an ICV of SCOPE for TASK, in SPACE.  */
void *ask_scope_handle (space_t *space, task_t *task, ompd_scope_t scope);

int64_t ask_task_icv (task_t *, const char *name);
int64_t ask_region_icv (region_t *, const char *name);

/* Whether A and B are the same entity.  Null is not the same as anything.  */
bool same (enum handle_kind, void *a, void *b);

/* Return the code of a simple question about HANDLE.  */
ompd_rc_t probe (enum handle_kind, void *handle);

#endif /* ASK_H */
