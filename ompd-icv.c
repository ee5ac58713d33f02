/* Internal control variables, as numbers and as text.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-helper.h"
#include "ompd-text.h"
#include "read/records/constructs.h"
#include "read/records/stack.h"

#include <inttypes.h>

/* A number, a list or a text, in the making.  */
struct value
{
  gompd_space_t *space;
  /* The region or the task that was asked about.  */
  struct gompd_spot spot;
  /* The first of COUNT numbers.  A text has none.  */
  int64_t first;
  size_t count;
  struct gompd_text text;
  /* The list may go on, but where the runtime keeps the rest is not known.  */
  bool is_partial;
};

static ompd_rc_t
give (struct value *value, int64_t number)
{
  if (value->count++ == 0)
    value->first = number;
  gompd_print (&value->text, "%s%" PRId64, value->count > 1 ? "," : "",
	       number);
  return value->text.rc;
}

/* Define the function NAME, which gives EXPRESSION.  That may use RAW, which
   READ, given its address, fills in.  */
#define GETTER(name, read, expression)        \
  static ompd_rc_t name (struct value *value) \
  {                                           \
    gompd_space_t *space = value->space;      \
    uint64_t raw;                             \
    CHECK_RET (read);                         \
    return give (value, expression);          \
  }

#define AS_INT(raw) gompd_signed (raw, sizeof (int32_t))
#define GLOBAL(name, variable) \
  GETTER (name, GET_VARIABLE (space, variable, &raw), AS_INT (raw))

GLOBAL (get_cancel, gomp_cancel_var)
GLOBAL (get_display_affinity, gomp_display_affinity_var)
GLOBAL (get_max_task_priority, gomp_max_task_priority_var)
GLOBAL (get_nteams, gomp_nteams_var)
GLOBAL (get_teams_thread_limit, gomp_teams_thread_limit_var)
GLOBAL (get_num_procs, gomp_available_cpus)
GETTER (get_debug, GET_RUNTIME (space, debug, &raw), raw)
GETTER (get_stacksize, GET_RUNTIME (space, worker_stack_size, &raw), raw)
GETTER (get_wait_policy, GET_RUNTIME (space, wait_policy, &raw),
	AS_INT (raw) > 0)
GETTER (get_target_offload,
	GET_VARIABLE (space, gomp_target_offload_var, &raw),
	(raw == CONSTANT (space, GOMP_TARGET_OFFLOAD_MANDATORY))
	    + 2 * (raw == CONSTANT (space, GOMP_TARGET_OFFLOAD_DISABLED)))

/* For what libgomp does not have: tools and free agents.  */

static ompd_rc_t
get_zero (struct value *value)
{
  return give (value, 0);
}

static ompd_rc_t
get_tool_libraries (struct value *value)
{
  return value->text.rc;
}

static ompd_rc_t
get_tool_verbose_init (struct value *value)
{
  gompd_print (&value->text, "disabled");
  return value->text.rc;
}

static ompd_rc_t
get_available_devices (struct value *value)
{
  gompd_print (&value->text, "*");
  return value->text.rc;
}

/* The host's own number is the same.  */

static ompd_rc_t
get_num_devices (struct value *value)
{
  uint64_t known, count;
  CHECK_RET (GET_RUNTIME (value->space, devices_known, &known));
  if (!known)
    return ompd_rc_unavailable;
  CHECK_RET (GET_RUNTIME (value->space, device_count, &count));
  return give (value, count);
}

static ompd_rc_t
get_affinity_format (struct value *value)
{
  ompd_addr_t format;
  CHECK_RET (GET_VARIABLE (value->space, gomp_affinity_format_var, &format));
  return gompd_print_remote (&value->text, value->space, format);
}

/* GCC compiles a loop without a schedule clause as omp_sched_static.  */

static ompd_rc_t
get_def_sched (struct value *value)
{
  return give (value, 1);
}

static ompd_rc_t
get_team_size (struct value *value)
{
  return give (value, gompd_team_size (value->spot));
}

static ompd_rc_t
get_team_generator (struct value *value)
{
  return give (value, gompd_generator (value->spot));
}

static ompd_rc_t
get_levels (struct value *value)
{
  uint64_t level, active;
  CHECK_RET (gompd_get_levels (value->space, value->spot, &level, &active));
  return give (value, level);
}

static ompd_rc_t
get_active_levels (struct value *value)
{
  uint64_t level, active;
  CHECK_RET (gompd_get_levels (value->space, value->spot, &level, &active));
  return give (value, active);
}

static ompd_rc_t
get_thread_num (struct value *value)
{
  return give (value, gompd_thread_num (value->spot));
}

static ompd_rc_t
get_explicit_task (struct value *value)
{
  return give (value, gompd_is_explicit (value->spot));
}

static ompd_rc_t
get_implicit_task (struct value *value)
{
  return give (value, !gompd_is_explicit (value->spot));
}

static ompd_rc_t
get_final_task (struct value *value)
{
  uint64_t final = 0;
  if (gompd_is_explicit (value->spot))
    CHECK_RET (GET_VALUE (value->space, gompd_at (value->spot)->object,
			  gomp_task, final_task, &final));
  return give (value, final);
}

static ompd_rc_t
read_task_icv (const struct value *value, const struct gompd_entry *field,
	       uint64_t *raw)
{
  struct gompd_struct icvs;
  if (!field->present)
    return ompd_rc_unavailable;
  CHECK_RET (gompd_get_icvs (value->space, value->spot, &icvs));
  *raw = gompd_decode (value->space, icvs.bytes + field->value, field->width);
  return ompd_rc_ok;
}

#define GET_TASK_ICV(value, field, raw) \
  read_task_icv (value, ACCESS ((value)->space, gomp_task_icv, field), raw)
#define OF_TASK(name, field, expression)                                     \
  GETTER (name,                                                              \
	  read_task_icv (value, ACCESS (space, gomp_task_icv, field), &raw), \
	  expression)

OF_TASK (get_dyn, dyn_var, raw)
OF_TASK (get_max_active_levels, max_active_levels_var, raw)
OF_TASK (get_thread_limit, thread_limit_var, raw > INT32_MAX ? INT32_MAX : raw)

static ompd_rc_t
get_default_device (struct value *value)
{
  uint64_t raw;
  CHECK_RET (GET_TASK_ICV (value, default_device_var, &raw));

  /* The runtime settles this value once it has looked for devices.  */
  if (AS_INT (raw) == INT32_MIN)
    return ompd_rc_unavailable;
  return give (value, AS_INT (raw));
}

/* Give a list that begins with FIRST, and goes on with the items of the
   environment's LIST, of LENGTH and item WIDTH, for deeper levels.  */

static ompd_rc_t
give_by_level (struct value *value, uint64_t first,
	       const struct gompd_entry *list,
	       const struct gompd_entry *length, unsigned width)
{
  gompd_space_t *space = value->space;
  struct gompd_spot region;
  uint64_t level, active, items, count;
  value->is_partial = !list->present;
  if (value->is_partial)
    return give (value, first);
  CHECK_RET (
      gompd_primary_spot (space, gompd_region_at (value->spot), &region));
  CHECK_RET (gompd_get_levels (space, region, &level, &active));
  CHECK_RET (gompd_read_entry (space, 0, list, &items));
  CHECK_RET (gompd_read_entry (space, 0, length, &count));
  CHECK_SOUND (count <= GOMPD_MAX_DEPTH);

  CHECK_RET (give (value, first));
  for (uint64_t i = level + 1; i < count; i++)
    {
      uint64_t item;
      CHECK_RET (gompd_read_number (space, items + i * width, width, &item));
      CHECK_RET (give (value, item));
    }
  return ompd_rc_ok;
}

static ompd_rc_t
get_nthreads (struct value *value)
{
  gompd_space_t *space = value->space;
  uint64_t first;
  CHECK_RET (GET_TASK_ICV (value, nthreads_var, &first));
  return give_by_level (value, first, VARIABLE (space, gomp_nthreads_var_list),
			VARIABLE (space, gomp_nthreads_var_list_len),
			ACCESS (space, gomp_task_icv, nthreads_var)->width);
}

static ompd_rc_t
get_bind (struct value *value)
{
  gompd_space_t *space = value->space;
  uint64_t first;
  CHECK_RET (GET_TASK_ICV (value, bind_var, &first));
  return give_by_level (value, first, VARIABLE (space, gomp_bind_var_list),
			VARIABLE (space, gomp_bind_var_list_len), 1);
}

/* The number is the omp_sched_t, and the text is like "dynamic,4".  */

static ompd_rc_t
get_run_sched (struct value *value)
{
  static const char *const names[] = { "static", "dynamic", "guided", "auto" };
  gompd_space_t *space = value->space;
  struct gompd_struct icvs;
  CHECK_RET (gompd_get_icvs (space, value->spot, &icvs));
  uint64_t raw = FIELD (&icvs, gomp_task_icv, run_sched_var);
  int kind = gompd_schedule_kind (space, raw);
  CHECK_SOUND (kind != 0);

  bool monotonic = raw & CONSTANT (space, GFS_MONOTONIC);
  value->first = kind + (monotonic ? INT64_C (0x80000000) : 0);
  value->count = 2;
  gompd_print (&value->text, "%s%s,%" PRId64,
	       monotonic && kind != 1 ? "monotonic:" : "", names[kind - 1],
	       SIGNED_FIELD (&icvs, gomp_task_icv, run_sched_chunk_size));
  return value->text.rc;
}

static ompd_rc_t
get_def_allocator (struct value *value)
{
  gompd_space_t *space = value->space;
  uint64_t allocator;
  CHECK_RET (GET_VALUE (space, gompd_team_state_of (space, value->spot),
			gomp_team_state, def_allocator, &allocator));
  if (allocator == 0)
    CHECK_RET (GET_VARIABLE (space, gomp_def_allocator, &allocator));
  return give (value, allocator);
}

/* Place numbers.  Without places the number is -1 and the text empty.  */

static ompd_rc_t
get_place_partition (struct value *value)
{
  gompd_space_t *space = value->space;
  struct gompd_struct state;
  uint64_t places;
  CHECK_RET (GET_VARIABLE (space, gomp_places_list_len, &places));
  CHECK_RET (GET_STRUCT (space, gompd_team_state_of (space, value->spot),
			 gomp_team_state, &state));
  uint64_t first = FIELD (&state, gomp_team_state, place_partition_off);
  uint64_t count = FIELD (&state, gomp_team_state, place_partition_len);
  if (places == 0)
    {
      value->first = -1;
      value->count = 1;
      return ompd_rc_ok;
    }

  /* A thread that has not been bound yet will get them all.  */
  if (count == 0)
    count = places;
  CHECK_SOUND (places <= GOMPD_MAX_THREADS && first + count <= places);
  for (uint64_t i = 0; i < count; i++)
    CHECK_RET (give (value, first + i));

  /* A tool for 5.0 knows no ompd_rc_incomplete for it.  */
  if (gompd_api_version == OMPD_5_0)
    value->count = 1;
  return ompd_rc_ok;
}

GETTER (get_place_assignment,
	GET_VALUE (space, gompd_thr_of (value->spot), gomp_thread, place,
		   &raw),
	(int64_t) raw - 1)

/* Move *SPOT out to the initial task around it.  */

static ompd_rc_t
find_initial_task (gompd_space_t *space, struct gompd_spot *spot)
{
  struct gompd_spot passed = { NULL, 0 };
  for (size_t steps = 0; steps < GOMPD_MAX_DEPTH; steps++)
    {
      struct gompd_spot region = gompd_region_at (*spot);
      if (!gompd_in_team (region))
	return gompd_find_member (space, region, 0, spot);

      /* Noting a region at each power of two shows a circle in a few laps.  */
      CHECK_SOUND (region.thread != passed.thread
		   || region.index != passed.index);
      if ((steps & (steps - 1)) == 0)
	passed = region;
      CHECK_RET (gompd_primary_spot (space, region, &region));
      *spot = gompd_task_at (gompd_below (region));
    }
  return ompd_rc_error;
}

static ompd_rc_t
get_team_num (struct value *value)
{
  struct gompd_spot task = value->spot;
  CHECK_RET (find_initial_task (value->space, &task));
  return give (value,
	       gompd_is (task, GOMPD_TEAM) ? gompd_at (task)->number : 0);
}

static ompd_rc_t
get_league_size (struct value *value)
{
  struct gompd_spot task = value->spot;
  CHECK_RET (find_initial_task (value->space, &task));
  struct gompd_spot region = gompd_region_at (task);
  return give (value,
	       gompd_is (region, GOMPD_TEAMS) ? gompd_at (region)->number : 1);
}

/* An ICV's id is its position here, from 1, so add only at the end.  */
static const struct icv
{
  const char *name;
  ompd_scope_t scope;
  ompd_rc_t (*get) (struct value *);
} icvs[] = {
#define ICV(name, scope, get)                  \
  {                                            \
    name "-var", ompd_scope_##scope, get_##get \
  }
  ICV ("dyn", task, dyn),
  ICV ("nthreads", task, nthreads),
  ICV ("bind", task, bind),
  ICV ("run-sched", task, run_sched),
  ICV ("thread-limit", task, thread_limit),
  ICV ("max-active-levels", task, max_active_levels),
  ICV ("default-device", task, default_device),
  ICV ("thread-num", task, thread_num),
  ICV ("final-task", task, final_task),
  ICV ("implicit-task", task, implicit_task),
  ICV ("explicit-task", task, explicit_task),
  ICV ("def-allocator", implicit_task, def_allocator),
  ICV ("place-partition", implicit_task, place_partition),
  ICV ("levels", parallel, levels),
  ICV ("active-levels", parallel, active_levels),
  ICV ("team-size", parallel, team_size),
  ICV ("affinity-format", address_space, affinity_format),
  ICV ("stacksize", address_space, stacksize),
  ICV ("wait-policy", address_space, wait_policy),
  ICV ("def-sched", address_space, def_sched),
  ICV ("nteams", address_space, nteams),
  ICV ("teams-thread-limit", address_space, teams_thread_limit),
  ICV ("num-procs", address_space, num_procs),
  ICV ("cancel", global, cancel),
  ICV ("debug", global, debug),
  ICV ("display-affinity", global, display_affinity),
  ICV ("max-task-priority", global, max_task_priority),
  ICV ("target-offload", global, target_offload),
  ICV ("tool", global, zero),
  ICV ("tool-libraries", global, tool_libraries),
  ICV ("tool-verbose-init", global, tool_verbose_init),
  ICV ("ompd-num-procs", address_space, num_procs),
  ICV ("ompd-thread-num", task, thread_num),
  ICV ("ompd-final", task, final_task),
  ICV ("ompd-final-task", task, final_task),
  ICV ("ompd-implicit", task, implicit_task),
  ICV ("ompd-implicit-task", task, implicit_task),
  ICV ("ompd-team-size", parallel, team_size),
  ICV ("team-generator", parallel, team_generator),
  ICV ("league-size", task, league_size),
  ICV ("team-num", task, team_num),
  ICV ("free-agent", task, zero),
  ICV ("free-agent-thread-limit", task, zero),
  ICV ("structured-thread-limit", task, thread_limit),
  ICV ("place-assignment", implicit_task, place_assignment),
  ICV ("device-num", address_space, num_devices),
  ICV ("num-devices", global, num_devices),
  ICV ("available-devices", global, available_devices),
};

/* LLVM's plug-in, a tool for 5.0, gives up on an ICV that has no number and
   that it does not know, as the last three can be.  It also takes no global
   or implicit task scope.  */

static size_t
icv_count (void)
{
  return gompd_api_version == OMPD_5_0 ? 45 : COUNT_OF (icvs);
}

static ompd_scope_t
scope_of (const struct icv *icv)
{
  if (gompd_api_version == OMPD_5_0 && icv->scope == ompd_scope_global)
    return ompd_scope_address_space;
  if (gompd_api_version == OMPD_5_0 && icv->scope == ompd_scope_implicit_task)
    return ompd_scope_task;
  return icv->scope;
}

ompd_rc_t
ompd_enumerate_icvs (ompd_address_space_handle_t *space, ompd_icv_id_t current,
		     ompd_icv_id_t *next_id, const char **next_icv_name,
		     ompd_scope_t *next_scope, int *more)
{
  CHECK (space, next_id, next_icv_name, next_scope, more);
  if (current >= icv_count ())
    return ompd_rc_bad_input;
  CHECK_RET (gompd_copy_string (icvs[current].name, next_icv_name));
  *next_id = current + 1;
  *next_scope = scope_of (&icvs[current]);
  *more = current + 1 < icv_count ();
  return ompd_rc_ok;
}

/* Begin a call on HANDLE, which goes with SCOPE, that fills in OUTPUT.  */

static ompd_rc_t
check_scoped (void *handle, ompd_scope_t scope, const void *output)
{
  switch (scope)
    {
    case ompd_scope_global:
    case ompd_scope_address_space:
      return gompd_begin_call (handle, GOMPD_SPACE_HANDLE, &output, 1);
    case ompd_scope_thread:
      return gompd_begin_call (handle, GOMPD_THREAD_HANDLE, &output, 1);
    case ompd_scope_parallel:
    case ompd_scope_teams:
    case ompd_scope_target:
      return gompd_begin_call (handle, GOMPD_PARALLEL_HANDLE, &output, 1);
    case ompd_scope_implicit_task:
    case ompd_scope_task:
      return gompd_begin_call (handle, GOMPD_TASK_HANDLE, &output, 1);
    }
  return handle == NULL ? ompd_rc_stale_handle : ompd_rc_bad_input;
}

/* Work out ICV for a device, whose runtime has no use for some.  */

static ompd_rc_t
get_on_device (const struct icv *icv, struct value *value)
{
  const struct gompd_device *device = value->space->device;
  if (icv->get == get_num_devices && icv->scope == ompd_scope_address_space)
    return give (value, device->number);
  if (icv->get == get_stacksize || icv->get == get_wait_policy
      || icv->get == get_num_procs || icv->get == get_nteams
      || icv->get == get_teams_thread_limit || icv->get == get_default_device
      || icv->get == get_target_offload)
    return ompd_rc_unavailable;
  return icv->get (value);
}

/* Likewise for an unpatched libgomp, in which a teams or a target region on
   the host looks like the program's own.  */

static ompd_rc_t
get_on_stock (const struct icv *icv, struct value *value)
{
  if (icv->get == get_league_size || icv->get == get_team_num
      || (icv->get == get_team_generator && !gompd_in_team (value->spot)))
    return ompd_rc_unavailable;
  return icv->get (value);
}

/* Work out the ICV with ID in *VALUE, and hand its text over in *STRING.  */

static ompd_rc_t
evaluate (void *handle, ompd_scope_t scope, ompd_icv_id_t id,
	  struct value *value, const char **string)
{
  if (id == ompd_icv_undefined || id > icv_count ())
    return ompd_rc_bad_input;
  const struct icv *icv = &icvs[id - 1];
  if (scope != scope_of (icv))
    return ompd_rc_incompatible;

  const struct gompd_handle *base = handle;
  const struct gompd_reference *to = handle;
  *value = (struct value){ .space = base->space, .spot.index = GOMPD_INITIAL };
  if (base->kind != GOMPD_SPACE_HANDLE && !to->is_outermost)
    CHECK_RET (gompd_resolve (to, &value->spot));
  ompd_rc_t rc = value->space->device  ? get_on_device (icv, value)
		 : value->space->stock ? get_on_stock (icv, value)
				       : icv->get (value);
  if (rc != ompd_rc_ok)
    value->text.rc = rc;
  return gompd_finish_text (&value->text, string);
}

ompd_rc_t
ompd_get_icv_from_scope (void *handle, ompd_scope_t scope,
			 ompd_icv_id_t icv_id, ompd_word_t *icv_value)
{
  struct value value;
  const char *string;
  CHECK_RET (check_scoped (handle, scope, icv_value));
  CHECK_RET (evaluate (handle, scope, icv_id, &value, &string));
  gompd_free (string);
  if (value.count == 0)
    return ompd_rc_incompatible;
  *icv_value = value.first;
  return value.count > 1 || value.is_partial ? ompd_rc_incomplete : ompd_rc_ok;
}

ompd_rc_t
ompd_get_icv_string_from_scope (void *handle, ompd_scope_t scope,
				ompd_icv_id_t icv_id, const char **icv_string)
{
  struct value value;
  CHECK_RET (check_scoped (handle, scope, icv_string));
  CHECK_RET (evaluate (handle, scope, icv_id, &value, icv_string));
  return value.is_partial ? ompd_rc_incomplete : ompd_rc_ok;
}

/* Tool data belongs to OMPT, which libgomp does not have.  */

ompd_rc_t
ompd_get_tool_data (void *handle, ompd_scope_t scope, ompd_word_t *value,
		    ompd_address_t *ptr)
{
  CHECK_RET (check_scoped (handle, scope, value));
  return ptr == NULL ? ompd_rc_bad_input : ompd_rc_unsupported;
}
