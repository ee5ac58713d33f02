/* Damage of each known kind, aimed with the layout table, must give an error
   and not an answer.  The argument is a recording of the scene "tasks".
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "calls.h"
#include "catalog.h"
#include "runtime/layout.h"
#include "recording.h"
#include "report.h"
#include "snapshot.h"
#include <string.h>

#define GOMPD_SINCE_13(entry)
#define GOMPD_SINCE_14(entry)
#define GOMPD_IF_AFFINITY(entry)
#define FIELD_ID(id, type, name, member) type##__##name = id,
#define VARIABLE_ID(id, name) variable_##name = id,
enum
{
  GOMPD_FOREACH_ACCESS (FIELD_ID) GOMPD_VARIABLES (VARIABLE_ID)
};

#define WILD UINT64_C (0xdead0000)
/* From here up, memory is all letters.  */
#define ENDLESS (UINT64_C (1) << 62)

static struct recording *recording;
static target_t target;
static uint64_t table;
static struct gompd_layout_header header;
static unsigned long cases;

/* A number in the program.  */
struct place
{
  uint64_t address;
  size_t width;
};

static bool
read_with_endless (target_t *, uint64_t address, size_t size, void *buffer)
{
  if (address < ENDLESS)
    return recording->target.read (&recording->target, address, size, buffer);
  memset (buffer, 'x', size);
  return true;
}

static uint64_t
look_up (target_t *, const char *name)
{
  return recording->target.look_up (&recording->target, name);
}

static uint64_t
peek (struct place place)
{
  uint64_t value = 0;
  require (target.read (&target, place.address, place.width, &value), "peek");
  return value;
}

static void
poke (struct place place, uint64_t value)
{
  size_t offset = place.address % sizeof value;
  memcpy ((char *) recorded_word (recording, place.address - offset) + offset,
	  &value, place.width);
}

#define MEMBER(address, type, member)                          \
  ((struct place){ (address) + offsetof (struct type, member), \
		   sizeof ((struct type *) 0)->member })
#define HEADER(member) MEMBER (table, gompd_layout_header, member)

/* Return the address of the entry with ID, of SIZE bytes, in SECTION.  */

static uint64_t
find_entry (struct gompd_section section, size_t size, uint32_t id)
{
  uint64_t entry = table + section.offset;
  while (peek ((struct place){ entry, sizeof id }) != id)
    entry += size;
  return entry;
}

static uint64_t
access_entry (uint32_t id)
{
  return find_entry (header.access, sizeof (struct gompd_access_entry), id);
}

static struct place
field (uint64_t base, uint32_t id)
{
  uint64_t entry = access_entry (id);
  return (
      struct place){ base + peek (MEMBER (entry, gompd_access_entry, offset)),
		     peek (MEMBER (entry, gompd_access_entry, width)) };
}

static struct place
variable (uint32_t id)
{
  uint64_t entry = find_entry (header.variables,
			       sizeof (struct gompd_variable_entry), id);
  return (struct place){ peek (MEMBER (entry, gompd_variable_entry, address)),
			 peek (MEMBER (entry, gompd_variable_entry, width)) };
}

/* Questions.  Each returns its code.  */

static ompd_rc_t
find_stranger (space_t *space)
{
  thread_t *thread;
  const uint64_t lwp = INT32_MAX;
  return ompd_get_thread_handle (space, OMPD_THREAD_ID_LWP, sizeof lwp, &lwp,
				 &thread);
}

static ompd_rc_t
get_main_state (space_t *space)
{
  return probe (THREAD_HANDLE, ask_thread (space, target.threads[0].lwp));
}

static ompd_rc_t
get_settings (space_t *space)
{
  const char *const *settings;
  ompd_rc_t rc = ompd_get_display_control_vars (space, &settings);
  if (rc == ompd_rc_ok)
    ompd_rel_display_control_vars (&settings);
  return rc;
}

/* A walk that only a limit on its steps ends would take hours over this.  */

static ompd_rc_t
get_team_num_often (space_t *space)
{
  task_t *task = ask_current_task (ask_thread (space, target.threads[0].lwp));
  ompd_icv_id_t id = find_icv ("team-num-var")->id;
  ompd_word_t number;
  ompd_rc_t rc = ompd_rc_ok;
  for (int i = 0; i < 200000; i++)
    rc = ompd_get_icv_from_scope (task, ompd_scope_task, id, &number);
  return rc;
}

/* Here the error is a mark on the main thread's row or on a region's.  The
   other threads must still have their ids.  */

static ompd_rc_t
find_mark (space_t *space)
{
  gompd_snapshot_t *snapshot;
  if (!expect (take_snapshot (space, &target, &snapshot) == ompd_rc_ok,
	       "there is no snapshot"))
    return ompd_rc_ok;
  check_snapshot (snapshot);
  const gompd_thread_row_t *thread
      = get_row (snapshot, gompd_table_threads, 1);
  expect (thread->flags & GOMPD_THREAD_OPENMP, "a sound thread is lost");
  thread = get_row (snapshot, gompd_table_threads, 0);
  ompd_rc_t rc = thread->status;
  const gompd_region_row_t *region;
  for (size_t i = 0; (region = get_row (snapshot, gompd_table_regions, i));
       i++)
    if (region->status != ompd_rc_ok
	|| region->flags & GOMPD_REGION_TASKS_MISSING)
      rc = ompd_rc_error;
  gompd_rel_snapshot (snapshot);
  return rc;
}

/* Return the code of QUESTION, or of opening the process if that is null.  */

static ompd_rc_t
put (ompd_rc_t (*question) (space_t *))
{
  space_t *space;
  ompd_rc_t rc = ompd_process_initialize (&target, &space);
  if (rc != ompd_rc_ok)
    return rc;
  if (question != NULL)
    rc = question (space);
  release_answers ();
  release_handle (SPACE_HANDLE, space);
  return rc;
}

static void
check_damage (struct place place, uint64_t value,
	      ompd_rc_t (*question) (space_t *))
{
  ompd_rc_t rc = put (question);
  expect (rc == ompd_rc_ok || rc == ompd_rc_unavailable,
	  "code %d without the damage", rc);

  uint64_t sound = peek (place);
  poke (place, value);
  rc = put (question);
  expect (rc == (question ? ompd_rc_error : ompd_rc_incompatible)
	      || (question && rc == ompd_rc_device_read_error),
	  "the code is %d", rc);
  expect_equal (usage.blocks, 0, "the number of leaked blocks");
  expect (usage.peak_bytes <= 4 * GOMPD_MAX_STRING, "the heap is %zu bytes",
	  usage.peak_bytes);
  poke (place, sound);
  cases++;
}

#define DAMAGE(place, value, question)    \
  (set_scene ("%s = %s", #place, #value), \
   check_damage (place, value, question))

static void
damage_table (void)
{
  DAMAGE (HEADER (magic), 0, NULL);
  DAMAGE (HEADER (format), 0, NULL);
  DAMAGE (HEADER (format), GOMPD_LAYOUT_FORMAT + 1, NULL);
  DAMAGE (HEADER (size), 0, NULL);
  DAMAGE (HEADER (size), UINT32_MAX, NULL);
  DAMAGE (HEADER (access.count), 1, NULL);
  DAMAGE (HEADER (access.count), UINT32_MAX, NULL);
  DAMAGE (HEADER (variables.offset), UINT32_MAX, NULL);
  uint64_t entry = access_entry (gompd_thread__lwp);
  DAMAGE (MEMBER (entry, gompd_access_entry, id), gompd_thread__next, NULL);
  DAMAGE (MEMBER (entry, gompd_access_entry, offset), 100000, NULL);
  DAMAGE (MEMBER (entry, gompd_access_entry, width), 3, NULL);
  DAMAGE (MEMBER (entry, gompd_access_entry, width), 100000, NULL);
}

static void
damage_settings (void)
{
  struct place format = variable (variable_gomp_affinity_format_var);
  DAMAGE (format, WILD, get_settings);
  DAMAGE (format, ENDLESS, get_settings);
  DAMAGE (variable (variable_gomp_places_list), WILD, get_settings);
  DAMAGE (variable (variable_gomp_places_list_len), UINT64_MAX, get_settings);
}

static uint64_t
oldest_record (uint64_t thread)
{
  uint64_t record = peek (field (thread, gompd_thread__top));
  while (peek (field (record, gompd_activity__below)) != 0)
    record = peek (field (record, gompd_activity__below));
  return record;
}

/* The main thread is the last in the list.  */

static void
damage_threads (void)
{
  uint64_t runtime = variable (variable_gompd_runtime).address;
  struct place head = field (runtime, gompd_runtime__threads);
  uint64_t first = peek (head), last = first;
  while (peek (field (last, gompd_thread__next)) != 0)
    last = peek (field (last, gompd_thread__next));
  DAMAGE (head, WILD, find_stranger);
  DAMAGE (head, first + 1, find_stranger);
  DAMAGE (field (first, gompd_thread__next), first, find_stranger);
  DAMAGE (field (last, gompd_thread__next), first, find_stranger);

  struct place top = field (last, gompd_thread__top);
  uint64_t newest = peek (top), oldest = oldest_record (last);
  for (int i = 0; i < 2; i++)
    {
      ompd_rc_t (*question) (space_t *) = i ? find_mark : get_main_state;
      DAMAGE (top, WILD, question);
      DAMAGE (top, newest + 1, question);
      DAMAGE (field (newest, gompd_activity__below), newest, question);
      DAMAGE (field (oldest, gompd_activity__below), newest, question);
      DAMAGE (field (newest, gompd_activity__kind), 99, question);
      DAMAGE (field (oldest, gompd_activity__number), INT32_MAX, question);
    }

  /* With a worker's record under it, the region is nested in itself.  */
  uint64_t member = oldest_record (first);
  DAMAGE (field (oldest, gompd_activity__below), member, get_team_num_often);

  uint64_t team = oldest - field (0, gomp_team__activity).address;
  struct place detached = field (team, gomp_team__detached);
  struct place root = field (field (team, gomp_team__task_queue).address,
			     priority_queue__root);
  DAMAGE (detached, WILD, find_mark);
  DAMAGE (field (peek (detached), priority_node__next), WILD, find_mark);
  DAMAGE (root, WILD, find_mark);
  DAMAGE (field (peek (root), prio_splay_tree_node_s__left), peek (root),
	  find_mark);
}

int
main (int, char **argv)
{
  recording = load_recording (argv[1]);
  start_replay (recording);
  target = recording->target;
  target.read = read_with_endless;
  target.look_up = look_up;
  table = look_up (&target, "gompd_layout");
  require (target.read (&target, table, sizeof header, &header), "the table");

  damage_table ();
  damage_settings ();
  damage_threads ();
  printf ("cases %lu\n", cases);
  return verdict ();
}
