/* Hold OMPD's handles against the threads, regions and tasks that the
   program has stated.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "model.h"
#include "report.h"

struct entity *
entity (struct process_notes *notes, truth_t index)
{
  require (index >= 0 && index <= notes->last_entity, "an unknown entity");
  return &notes->entities[index];
}

truth_t
add_entity (struct process_notes *notes, struct entity new)
{
  require (++notes->last_entity < MAX_ENTITIES, "too many entities");
  notes->entities[notes->last_entity] = new;
  return notes->last_entity;
}

void
identify (struct process_notes *notes, truth_t index, void *handle,
	  bool needed, const char *what)
{
  struct entity *wanted = entity (notes, index);
  if (index == 0 || wanted->phase == ENDED)
    expect (handle == NULL, "%s should be unavailable", what);
  else if (handle == NULL)
    expect (!needed, "%s, of line %d, is unavailable", what, wanted->line);
  else if (wanted->handle != NULL)
    expect (same (wanted->kind, handle, wanted->handle),
	    "%s is not that of line %d", what, wanted->line);
  else
    {
      for (truth_t i = 1; i <= notes->last_entity; i++)
	{
	  const struct entity *other = entity (notes, i);
	  if (other->kind == wanted->kind && other->phase == RUNNING)
	    expect (!same (other->kind, handle, other->handle),
		    "%s is that of line %d, not %d", what, other->line,
		    wanted->line);
	}
      wanted->handle = keep (handle);
    }
}

static void
check_number (int64_t found, int64_t wanted, bool needed, const char *what)
{
  if (needed || found != UNKNOWN)
    expect_equal (found, wanted, what);
}

static void
check_region (struct process_notes *notes, const struct entity *region,
	      bool needed)
{
  region_t *handle = region->handle;
  if (handle == NULL)
    return;
  check_number (ask_region_icv (handle, "team-generator-var"),
		region->generator, needed, "the region's generator");
  check_number (ask_region_icv (handle, "team-size-var"), region->size, needed,
		"the region's size");
  check_number (ask_region_icv (handle, "levels-var"), region->level, needed,
		"the region's level");
  check_number (ask_region_icv (handle, "active-levels-var"),
		region->active_level, needed, "the region's active level");
  identify (notes, entity (notes, region->generating)->region,
	    ask_enclosing (handle), needed, "the enclosing region");
}

static void
check_task (struct process_notes *notes, truth_t index, bool needed)
{
  const struct entity *task = entity (notes, index);
  task_t *handle = task->handle;
  if (handle == NULL)
    return;
  if (task->body.function != 0)
    check_number (ask_function (handle), task->body.function, needed,
		  "the task's function");
  check_number (ask_task_icv (handle, "thread-num-var"), task->thread_num,
		needed, "the task's thread number");
  check_number (ask_task_icv (handle, "explicit-task-var"), task->is_explicit,
		needed, "explicit-task-var");
  check_number (ask_task_icv (handle, "implicit-task-var"), !task->is_explicit,
		needed, "implicit-task-var");

  const struct entity *parent = entity (notes, task->generating);
  identify (notes, task->generating, ask_generating (handle),
	    needed && (parent->phase == RUNNING || !parent->is_explicit),
	    "the generating task");
  identify (notes, task->is_explicit ? task->below : 0,
	    ask_scheduling (handle), needed, "the scheduling task");

  region_t *region = ask_task_region (handle);
  identify (notes, task->region, region, needed, "the task's region");
  check_region (notes, entity (notes, task->region), needed);
  check_number (ask_thread_id (ask_member (region, task->thread_num),
			       OMPD_THREAD_ID_LWP),
		task->lwp, needed, "the LWP of the task's thread");
  if (!task->is_explicit)
    identify (notes, index, ask_member_task (region, task->thread_num), needed,
	      "the team's task");
}

/* Check that FRAME denotes one of the runtime's frames above BODY.  */

static void
check_runtime_frame (const ompd_frame_info_t *frame, const struct body *body,
		     const char *what)
{
  uint64_t address = frame->frame_address.address, highest = 0;
  bool is_cfa = false;
  for (int i = 0; i < MAX_RUNTIME_FRAMES; i++)
    {
      is_cfa |= address == body->runtime_cfas[i];
      if (highest < body->runtime_cfas[i])
	highest = body->runtime_cfas[i];
    }
  expect (address != 0 && address >= body->cfa,
	  "%s frame %#" PRIx64 " is below the body at %#" PRIx64, what,
	  address, body->cfa);
  /* With static linking or the old ABI, no frame is seen to be the
     runtime's.  */
  if (highest == 0)
    return;
  expect (address > body->cfa && address <= highest
	      && (frame->frame_flag & ompt_frame_application) == 0,
	  "%s frame %#" PRIx64 " is not the runtime's, in (%#" PRIx64
	  ", %#" PRIx64 "]",
	  what, address, body->cfa, highest);
  if ((frame->frame_flag & ompt_frame_stackaddress) == ompt_frame_cfa)
    expect (is_cfa, "%s frame %#" PRIx64 " is no CFA", what, address);
}

/* Check the frames of TASK.  ABOVE is the task on top of it, or null.  */

static void
check_frames (const struct entity *task, const struct entity *above)
{
  struct frames frames;
  if (task->phase != RUNNING
      || !expect (ask_frames (task->handle, &frames), "a task has no frames"))
    return;
  if (task->generating == 0)
    expect_equal (frames.exit.frame_address.address, 0,
		  "an initial task's exit frame");
  else
    check_runtime_frame (&frames.exit, &task->body, "the exit");
  if (above == NULL)
    expect_equal (frames.enter.frame_address.address, 0,
		  "a running task's enter frame");
  else
    check_runtime_frame (&frames.enter, &above->body, "the enter");
}

void
check_stack (struct thread *thread)
{
  struct process_notes *notes = thread->process->notes;
  const struct entity *above = NULL;
  for (truth_t index = thread->notes->current; index; index = above->below)
    {
      check_task (notes, index, true);
      check_frames (entity (notes, index), above);
      above = entity (notes, index);
    }
}

void
check_kept_handles (struct process_notes *notes)
{
  for (truth_t i = 1; i <= notes->last_entity; i++)
    {
      const struct entity *kept = entity (notes, i);
      if (kept->handle == NULL || kept->phase == LEFT)
	continue;
      ompd_rc_t rc = probe (kept->kind, kept->handle);
      if (kept->phase == ENDED)
	expect (rc == ompd_rc_stale_handle,
		"the handle of line %d has ended, but gives code %d",
		kept->line, rc);
      else if (kept->kind == TASK_HANDLE && rc == ompd_rc_stale_handle)
	/* An initial task ends unannounced, as its thread exits.  */
	expect (kept->generating == 0, "the task of line %d is stale",
		kept->line);
      else if (kept->kind == TASK_HANDLE)
	check_task (notes, i, false);
    }
}

void
release_kept_handles (struct process_notes *notes)
{
  for (truth_t i = 1; i <= notes->last_entity; i++)
    release_handle (entity (notes, i)->kind, entity (notes, i)->handle);
}
