/* OMPD's questions in short form.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ask.h"
#include "report.h"

static struct answer
{
  enum handle_kind kind;
  void *handle;
} * answers;
static size_t answer_count, answer_capacity;

bool
answered (ompd_rc_t rc, const char *routine)
{
  expect (rc == ompd_rc_ok || rc == ompd_rc_unavailable, "%s gives code %d",
	  routine, rc);
  return rc == ompd_rc_ok;
}

void
release_handle (enum handle_kind kind, void *handle)
{
  if (handle != NULL)
    expect_equal (kind == THREAD_HANDLE	  ? ompd_rel_thread_handle (handle)
		  : kind == REGION_HANDLE ? ompd_rel_parallel_handle (handle)
		  : kind == TASK_HANDLE
		      ? ompd_rel_task_handle (handle)
		      : ompd_rel_address_space_handle (handle),
		  ompd_rc_ok, "the code of a release");
}

void
release_answers (void)
{
  for (size_t i = 0; i < answer_count; i++)
    release_handle (answers[i].kind, answers[i].handle);
  answer_count = 0;
}

void *
keep (void *handle)
{
  for (size_t i = 0; i < answer_count; i++)
    if (answers[i].handle == handle)
      answers[i].handle = NULL;
  return handle;
}

static void *
note_answer (enum handle_kind kind, void *handle)
{
  if (answer_count == answer_capacity)
    {
      answer_capacity = 2 * answer_capacity + 64;
      answers = resize (answers, answer_capacity, sizeof *answers);
    }
  answers[answer_count++] = (struct answer){ kind, handle };
  return handle;
}

/* Return the handle, of KIND and TYPE, that ROUTINE gives for the rest.  */
#define RETURN_HANDLE(kind, type, routine, from, ...)                  \
  type *handle;                                                        \
  if (from == NULL                                                     \
      || !answered (routine (from, ##__VA_ARGS__, &handle), #routine)) \
    return NULL;                                                       \
  return note_answer (kind, handle)

thread_t *
ask_thread (space_t *space, pid_t lwp)
{
  RETURN_HANDLE (THREAD_HANDLE, thread_t, ompd_get_thread_handle, space,
		 OMPD_THREAD_ID_LWP, sizeof lwp, &lwp);
}

thread_t *
ask_pthread (space_t *space, uint64_t pthread)
{
  RETURN_HANDLE (THREAD_HANDLE, thread_t, ompd_get_thread_handle, space,
		 OMPD_THREAD_ID_PTHREAD, sizeof pthread, &pthread);
}

thread_t *
ask_member (region_t *region, int number)
{
  RETURN_HANDLE (THREAD_HANDLE, thread_t, ompd_get_thread_in_parallel, region,
		 number);
}

region_t *
ask_current_region (thread_t *thread)
{
  RETURN_HANDLE (REGION_HANDLE, region_t, ompd_get_curr_parallel_handle,
		 thread);
}

region_t *
ask_enclosing (region_t *region)
{
  RETURN_HANDLE (REGION_HANDLE, region_t, ompd_get_enclosing_parallel_handle,
		 region);
}

region_t *
ask_task_region (task_t *task)
{
  RETURN_HANDLE (REGION_HANDLE, region_t, ompd_get_task_parallel_handle, task);
}

task_t *
ask_current_task (thread_t *thread)
{
  RETURN_HANDLE (TASK_HANDLE, task_t, ompd_get_curr_task_handle, thread);
}

task_t *
ask_generating (task_t *task)
{
  RETURN_HANDLE (TASK_HANDLE, task_t, ompd_get_generating_task_handle, task);
}

task_t *
ask_scheduling (task_t *task)
{
  RETURN_HANDLE (TASK_HANDLE, task_t, ompd_get_scheduling_task_handle, task);
}

task_t *
ask_member_task (region_t *region, int number)
{
  RETURN_HANDLE (TASK_HANDLE, task_t, ompd_get_task_in_parallel, region,
		 number);
}

/* Whether ROUTINE answers for the handle FROM.  */
#define ANSWERS(routine, from, ...) \
  (from != NULL && answered (routine (from, __VA_ARGS__), #routine))

int64_t
ask_thread_id (thread_t *thread, ompd_thread_id_t kind)
{
  int64_t id;
  return ANSWERS (ompd_get_thread_id, thread, kind, sizeof id, &id) ? id
								    : UNKNOWN;
}

int64_t
ask_state (thread_t *thread, ompd_wait_id_t *wait_id)
{
  ompd_word_t state;
  return ANSWERS (ompd_get_state, thread, &state, wait_id) ? state : UNKNOWN;
}

int64_t
ask_function (task_t *task)
{
  ompd_address_t entry;
  return ANSWERS (ompd_get_task_function, task, &entry)
	     ? (int64_t) entry.address
	     : UNKNOWN;
}

bool
ask_frames (task_t *task, struct frames *frames)
{
  return ANSWERS (ompd_get_task_frame, task, &frames->exit, &frames->enter);
}

enum handle_kind
scope_handle_kind (ompd_scope_t scope)
{
  switch (scope)
    {
    case ompd_scope_global:
    case ompd_scope_address_space:
      return SPACE_HANDLE;
    case ompd_scope_thread:
      return THREAD_HANDLE;
    case ompd_scope_implicit_task:
    case ompd_scope_task:
      return TASK_HANDLE;
    default:
      return REGION_HANDLE;
    }
}

/* Return the implicit task at the bottom of TASK's scheduling chain.  */

static task_t *
ask_implicit_task (task_t *task)
{
  for (task_t *below; (below = ask_scheduling (task)) != NULL;)
    task = below;
  return task;
}

void *
ask_scope_handle (space_t *space, task_t *task, ompd_scope_t scope)
{
  switch (scope_handle_kind (scope))
    {
    case SPACE_HANDLE:
      return space;
    case THREAD_HANDLE:
      return ask_member (ask_task_region (task),
			 ask_task_icv (task, "thread-num-var"));
    case REGION_HANDLE:
      return ask_task_region (task);
    default:
      return scope == ompd_scope_task ? task : ask_implicit_task (task);
    }
}

static int64_t
ask_icv (void *handle, const struct icv *icv)
{
  ompd_word_t value;
  return ANSWERS (ompd_get_icv_from_scope, handle, icv->scope, icv->id, &value)
	     ? value
	     : UNKNOWN;
}

static const struct icv *
needed_icv (const char *name)
{
  const struct icv *icv = find_icv (name);
  require (icv != NULL, name);
  return icv;
}

int64_t
ask_task_icv (task_t *task, const char *name)
{
  const struct icv *icv = needed_icv (name);
  return ask_icv (ask_scope_handle (NULL, task, icv->scope), icv);
}

int64_t
ask_region_icv (region_t *region, const char *name)
{
  const struct icv *icv = needed_icv (name);
  if (scope_handle_kind (icv->scope) == REGION_HANDLE)
    return ask_icv (region, icv);
  return ask_task_icv (ask_member_task (region, 0), name);
}

static ompd_rc_t
compare (enum handle_kind kind, void *a, void *b, int *order)
{
  return kind == THREAD_HANDLE	 ? ompd_thread_handle_compare (a, b, order)
	 : kind == REGION_HANDLE ? ompd_parallel_handle_compare (a, b, order)
				 : ompd_task_handle_compare (a, b, order);
}

bool
same (enum handle_kind kind, void *a, void *b)
{
  int order, reverse;
  if (a == NULL || b == NULL
      || !answered (compare (kind, a, b, &order), "a comparison")
      || !answered (compare (kind, b, a, &reverse), "a comparison"))
    return false;
  expect ((order > 0) == (reverse < 0) && (order < 0) == (reverse > 0),
	  "two handles compare as %d, and in reverse as %d", order, reverse);
  return order == 0;
}

ompd_rc_t
probe (enum handle_kind kind, void *handle)
{
  ompd_word_t state;
  struct frames frames = { 0 };
  region_t *enclosing;
  if (kind == THREAD_HANDLE)
    return ompd_get_state (handle, &state, NULL);
  if (kind == TASK_HANDLE)
    return ompd_get_task_frame (handle, &frames.exit, &frames.enter);
  ompd_rc_t rc = ompd_get_enclosing_parallel_handle (handle, &enclosing);
  if (rc == ompd_rc_ok)
    note_answer (REGION_HANDLE, enclosing);
  return rc;
}
