/* Every OMPD question in one form.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "calls.h"
#include "report.h"
#include "snapshot.h"
#include <stdlib.h>
#include <string.h>

#define UNWRITTEN 0x5c

/* X (routine, handle, outputs, arguments after the handle).  */
#define ROUTINES(X)                                                          \
  X (ompd_process_initialize, NO, "A", out[0])                               \
  X (ompd_get_omp_version, SPACE, "w", out[0])                               \
  X (ompd_get_omp_version_string, SPACE, "s", out[0])                        \
  X (ompd_get_device_thread_id_kinds, SPACE, "bbi", out[0], out[1], out[2])  \
  X (ompd_get_thread_handle, SPACE, "T", OMPD_THREAD_ID_LWP,                 \
     sizeof call->number, &call->number, out[0])                             \
  X (ompd_enumerate_states, SPACE, "wsw", ompt_state_undefined, out[0],      \
     out[1], out[2])                                                         \
  X (ompd_enumerate_icvs, SPACE, "wsii", ompd_icv_undefined, out[0], out[1], \
     out[2], out[3])                                                         \
  X (ompd_get_display_control_vars, SPACE, "v", out[0])                      \
  X (take_snapshot, SPACE, "S", call->target, out[0])                        \
  X (ompd_get_thread_id, THREAD, "w", OMPD_THREAD_ID_PTHREAD, 8, out[0])     \
  X (ompd_get_device_from_thread, THREAD, "-", out[0])                       \
  X (ompd_get_state, THREAD, "ww", out[0], out[1])                           \
  X (ompd_get_curr_parallel_handle, THREAD, "R", out[0])                     \
  X (ompd_get_curr_task_handle, THREAD, "K", out[0])                         \
  X (ompd_thread_handle_compare, THREAD, "i", call->handle, out[0])          \
  X (ompd_get_enclosing_parallel_handle, REGION, "R", out[0])                \
  X (ompd_get_thread_in_parallel, REGION, "T", call->number, out[0])         \
  X (ompd_get_task_in_parallel, REGION, "K", call->number, out[0])           \
  X (ompd_parallel_handle_compare, REGION, "i", call->handle, out[0])        \
  X (ompd_get_task_parallel_handle, TASK, "R", out[0])                       \
  X (ompd_get_generating_task_handle, TASK, "K", out[0])                     \
  X (ompd_get_scheduling_task_handle, TASK, "K", out[0])                     \
  X (ompd_get_task_function, TASK, "a", out[0])                              \
  X (ompd_get_task_frame, TASK, "ff", out[0], out[1])                        \
  X (ompd_task_handle_compare, TASK, "i", call->handle, out[0])
#define ICV_ROUTINES(X)                                                 \
  X (ompd_get_icv_from_scope, NO, "w", call->icv->scope, call->icv->id, \
     out[0])                                                            \
  X (ompd_get_icv_string_from_scope, NO, "s", call->icv->scope,         \
     call->icv->id, out[0])

#define DEFINE(name, handle_kind, outputs, ...)                           \
  static ompd_rc_t run_##name (const struct call *call, void *const *out) \
  {                                                                       \
    return name (call->handle, __VA_ARGS__);                              \
  }
#define ENTRY(name, handle_kind, outputs, ...) \
  { #name, handle_kind##_HANDLE, outputs, run_##name },

ROUTINES (DEFINE)
ICV_ROUTINES (DEFINE)
static const struct routine routines[] = { ROUTINES (ENTRY) };
static const struct routine icv_routines[] = { ICV_ROUTINES (ENTRY) };

union output
{
  int number;
  ompd_word_t word;
  ompd_frame_info_t frame;
  void *pointer;
  const char *const *strings;
  unsigned char bytes[sizeof (ompd_frame_info_t)];
};

static void
add_text (struct outcome *outcome, const char *text)
{
  size_t used = strlen (outcome->text);
  snprintf (outcome->text + used, sizeof outcome->text - used, " %.40s", text);
  for (; *text != '\0'; text++)
    outcome->sum = outcome->sum * 131 + *text;
}

static void
add_number (struct outcome *outcome, uint64_t number)
{
  char text[20];
  sprintf (text, "%" PRIx64, number);
  add_text (outcome, text);
}

/* Add to OUTCOME what tells TASK from others, and release it.  */

static void
consume_task (struct outcome *outcome, task_t *task)
{
  struct frames frames;
  if (ompd_get_task_frame (task, &frames.exit, &frames.enter) == ompd_rc_ok)
    add_number (outcome, frames.exit.frame_address.address);
  release_handle (TASK_HANDLE, task);
}

/* Add OUTPUT, of the kind LETTER, to OUTCOME, and give it back as the
   standard says.  */

static void
consume (struct outcome *outcome, char letter, union output *output)
{
  uint64_t lwp;
  task_t *task;
  switch (letter)
    {
    case 'i':
      add_number (outcome, output->number);
      break;
    case 'w':
      add_number (outcome, output->word);
      break;
    case 'f':
      add_number (outcome, output->frame.frame_flag);
      /* Fall through.  */
    case 'a':
      add_number (outcome, output->frame.frame_address.segment);
      add_number (outcome, output->frame.frame_address.address);
      break;
    case 's':
      add_text (outcome, output->pointer);
      /* Fall through.  */
    case 'b':
      free_block (output->pointer);
      break;
    case 'v':
      for (size_t i = 0; output->strings[i] != NULL; i++)
	add_text (outcome, output->strings[i]);
      ompd_rel_display_control_vars (&output->strings);
      break;
    case 'A':
      release_handle (SPACE_HANDLE, output->pointer);
      break;
    case 'T':
      if (ompd_get_thread_id (output->pointer, OMPD_THREAD_ID_LWP, sizeof lwp,
			      &lwp)
	  == ompd_rc_ok)
	add_number (outcome, lwp);
      release_handle (THREAD_HANDLE, output->pointer);
      break;
    case 'R':
      if (ompd_get_task_in_parallel (output->pointer, 0, &task) == ompd_rc_ok)
	consume_task (outcome, task);
      release_handle (REGION_HANDLE, output->pointer);
      break;
    case 'K':
      consume_task (outcome, output->pointer);
      break;
    case 'S':
      add_number (outcome, check_snapshot (output->pointer));
      gompd_rel_snapshot (output->pointer);
      break;
    }
}

struct outcome
make_call (const struct call *call, unsigned long failing)
{
  union output outputs[MAX_OUTPUTS], unwritten[MAX_OUTPUTS];
  memset (outputs, UNWRITTEN, sizeof outputs);
  memset (unwritten, UNWRITTEN, sizeof unwritten);
  void *pointers[MAX_OUTPUTS];
  for (int i = 0; i < MAX_OUTPUTS; i++)
    pointers[i] = call->null_outputs & 1U << i ? NULL : &outputs[i];

  unsigned long before = usage.calls;
  usage.failing_call = failing ? before + failing : 0;
  struct outcome outcome = { .rc = call->routine->run (call, pointers) };
  usage.failing_call = 0;
  outcome.callbacks = usage.calls - before;
  outcome.wrote = memcmp (outputs, unwritten, sizeof outputs) != 0;

  if (outcome.rc == ompd_rc_ok || outcome.rc == ompd_rc_incomplete)
    for (int i = 0; call->routine->outputs[i] != '\0'; i++)
      if (pointers[i] != NULL)
	consume (&outcome, call->routine->outputs[i], &outputs[i]);
  return outcome;
}

void
sum_outcome (const struct call *call, void *checksum)
{
  uint64_t *sum = checksum;
  struct outcome outcome = make_call (call, 0);
  *sum = (*sum * 131 + outcome.rc) * 131 + outcome.sum;
}

void
visit_calls (target_t *target, enum handle_kind kind, void *handle,
	     visitor_t *visit, void *data)
{
  struct call call
      = { .target = target, .handle = handle, .handle_kind = kind };
  if (kind == SPACE_HANDLE && target->thread_count > 0)
    call.number = target->threads[target->thread_count - 1].lwp;
  for (size_t i = 0; i < COUNT (routines); i++)
    if (routines[i].handle_kind == kind)
      {
	call.routine = &routines[i];
	visit (&call, data);
	if (kind == REGION_HANDLE && strstr (routines[i].name, "_in_parallel"))
	  {
	    struct call for_worker = call;
	    for_worker.number = 1;
	    visit (&for_worker, data);
	  }
      }
  for (call.icv = icvs; call.icv < icvs + icv_count; call.icv++)
    if (scope_handle_kind (call.icv->scope) == kind)
      for (size_t i = 0; i < COUNT (icv_routines); i++)
	{
	  call.routine = &icv_routines[i];
	  visit (&call, data);
	}
}
