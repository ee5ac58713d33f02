/* The standard's return codes for arguments that are not valid, at each
   version.  The argument is a recording.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ask.h"
#include "recording.h"
#include "report.h"
#include <string.h>

#define EXPECT(call, code) expect_equal (call, ompd_rc_##code, #call)

static void
check_uninitialized (void)
{
  ompd_word_t version = 0;
  const char *text = "", *again = NULL;
  EXPECT (ompd_get_api_version (&version), ok);
  expect_equal (version, 202411, "the API version");
  EXPECT (ompd_get_version_string (&text), ok);
  EXPECT (ompd_get_version_string (&again), ok);
  expect (*text != '\0' && text == again, "the version string is not static");
  EXPECT (ompd_get_api_version (NULL), bad_input);
  EXPECT (ompd_get_version_string (NULL), bad_input);

  EXPECT (ompd_initialize (version, NULL), bad_input);
  EXPECT (ompd_initialize (version, &(ompd_callbacks_t){ 0 }), bad_input);
  EXPECT (ompd_initialize (201511, &callbacks), unsupported);
  EXPECT (ompd_initialize (version + 1, &callbacks), unsupported);
  EXPECT (ompd_finalize (), unsupported);
}

/* Each kind of id that SPACE lists must map both ways, for THREAD.  */

static void
check_thread_ids (space_t *space, thread_t *thread)
{
  ompd_thread_id_t *kinds;
  ompd_size_t *sizes;
  int count;
  thread_t *found;
  uint64_t id;
  if (!EXPECT (ompd_get_device_thread_id_kinds (space, &kinds, &sizes, &count),
	       ok))
    return;
  expect_equal (count, 2, "the number of kinds of id");
  for (int i = 0; i < count; i++)
    {
      EXPECT (ompd_get_thread_id (thread, kinds[i], sizes[i], &id), ok);
      if (EXPECT (
	      ompd_get_thread_handle (space, kinds[i], sizes[i], &id, &found),
	      ok))
	{
	  expect (same (THREAD_HANDLE, found, thread), "an id maps one way");
	  release_handle (THREAD_HANDLE, found);
	}
      EXPECT (ompd_get_thread_id (thread, kinds[i], 3, &id), bad_input);
      EXPECT (ompd_get_thread_handle (space, kinds[i], 3, &id, &found),
	      bad_input);
      EXPECT (ompd_get_thread_handle (space, kinds[i], sizes[i], NULL, &found),
	      bad_input);
      for (id = 0; id < 2; id++)
	EXPECT (
	    ompd_get_thread_handle (space, kinds[i], sizes[i], &id, &found),
	    unavailable);
    }
  free_block (kinds);
  free_block (sizes);

  const ompd_thread_id_t foreign = OMPD_THREAD_ID_WINTHREAD;
  EXPECT (ompd_get_thread_id (thread, foreign, sizeof id, &id), unsupported);
  EXPECT (ompd_get_thread_handle (space, foreign, sizeof id, &id, &found),
	  unsupported);
}

static void
check_enumerations (space_t *space)
{
  ompd_word_t state, more_states;
  ompd_icv_id_t id;
  ompd_scope_t scope;
  const char *name;
  int more;
  EXPECT (ompd_enumerate_states (space, 0x1ff, &state, &name, &more_states),
	  bad_input);
  EXPECT (ompd_enumerate_icvs (space, 1 << 20, &id, &name, &scope, &more),
	  bad_input);
  EXPECT (ompd_enumerate_icvs (space, icvs[icv_count - 1].id, &id, &name,
			       &scope, &more),
	  bad_input);
}

static void
check_icvs (space_t *space, task_t *task)
{
  ompd_word_t value;
  const char *text;
  for (const struct icv *icv = icvs; icv < icvs + icv_count; icv++)
    {
      ompd_scope_t wrong = scope_handle_kind (icv->scope) == SPACE_HANDLE
			       ? ompd_scope_task
			       : ompd_scope_address_space;
      void *handle = ask_scope_handle (space, task, wrong);
      EXPECT (ompd_get_icv_from_scope (handle, wrong, icv->id, &value),
	      incompatible);
      EXPECT (ompd_get_icv_string_from_scope (handle, wrong, icv->id, &text),
	      incompatible);
    }

  const ompd_icv_id_t unknown[] = { ompd_icv_undefined, 1 << 20, UINT64_MAX };
  for (size_t i = 0; i < COUNT (unknown); i++)
    {
      EXPECT (
	  ompd_get_icv_from_scope (task, ompd_scope_task, unknown[i], &value),
	  bad_input);
      EXPECT (ompd_get_icv_string_from_scope (task, ompd_scope_task,
					      unknown[i], &text),
	      bad_input);
    }
  EXPECT (ompd_get_icv_from_scope (task, 99, icvs[0].id, &value), bad_input);

  ompd_address_t address;
  EXPECT (ompd_get_tool_data (task, ompd_scope_task, &value, &address),
	  unsupported);
}

static uint64_t
find_nothing (target_t *, const char *)
{
  return 0;
}

static void
check_process (target_t *target, ompd_word_t version)
{
  space_t *space, *device;
  target_t without_runtime = *target;
  without_runtime.look_up = find_nothing;
  EXPECT (ompd_process_initialize (&without_runtime, &space), incompatible);
  if (!EXPECT (ompd_process_initialize (target, &space), ok))
    return;

  uint64_t id = 0;
  EXPECT (ompd_device_initialize (space, target, OMPD_DEVICE_IMPL_HI,
				  sizeof id, &id, &device),
	  unsupported);
  load_catalog (space, version);
  thread_t *thread = ask_thread (space, target->threads[0].lwp);
  check_thread_ids (space, thread);
  check_enumerations (space);
  check_icvs (space, ask_current_task (thread));
  release_answers ();
  release_handle (SPACE_HANDLE, space);
}

int
main (int, char **argv)
{
  target_t *target = &load_recording (argv[1])->target;
  const ompd_word_t versions[] = { 201811, 202011, 202111, 202411 };
  for (size_t i = 0; i < COUNT (versions); i++)
    {
      set_scene ("version %d", (int) versions[i]);
      check_uninitialized ();

      /* The table need not outlive the call.  */
      ompd_callbacks_t table = callbacks;
      EXPECT (ompd_initialize (versions[i], &table), ok);
      explicit_bzero (&table, sizeof table);
      check_process (target, versions[i]);
      EXPECT (ompd_finalize (), ok);
      expect_equal (usage.blocks, 0, "the number of leaked blocks");
    }
  return verdict ();
}
