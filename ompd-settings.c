/* The control variables: what OMP_DISPLAY_ENV=verbose shows, and OMP_DEBUG.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-helper.h"
#include "ompd-text.h"
#include "read/records/constructs.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The settings that GCC 13 and later keep for each device too.  */
struct settings
{
  /* Which of them the environment gave, as bits of the runtime's.  */
  uint64_t given;
  uint64_t nthreads, nthreads_list, nthreads_length;
  uint64_t bind, bind_list, bind_length;
  uint64_t schedule, dynamic, max_active_levels, thread_limit, stacksize;
  int64_t chunk_size, default_device, nteams, teams_thread_limit, wait_policy;
};

#define ALL_GIVEN UINT64_MAX

/* The strings so far, one after another, with their null characters.  */
struct listing
{
  gompd_space_t *space;
  struct gompd_text text;
  size_t count;
  /* Goes before each name, as in "[device] ".  */
  const char *prefix;
};

static void
begin (struct listing *listing, const char *name)
{
  if (listing->count++ > 0)
    gompd_end_string (&listing->text);
  gompd_print (&listing->text, "%s%s=", listing->prefix, name);
}

#define SHOW(listing, name, ...) \
  (begin (listing, name), gompd_print (&(listing)->text, __VA_ARGS__))

static const char *
truth (bool value)
{
  return value ? "TRUE" : "FALSE";
}

static ompd_rc_t
show_num_threads (struct listing *listing, const struct settings *settings)
{
  gompd_space_t *space = listing->space;
  unsigned width = ACCESS (space, gomp_task_icv, nthreads_var)->width;
  CHECK_SOUND (settings->nthreads_length <= GOMPD_MAX_DEPTH);
  SHOW (listing, "OMP_NUM_THREADS", "%" PRIu64, settings->nthreads);
  for (uint64_t i = 1; i < settings->nthreads_length; i++)
    {
      uint64_t item;
      CHECK_RET (gompd_read_number (space, settings->nthreads_list + i * width,
				    width, &item));
      gompd_print (&listing->text, ",%" PRIu64, item);
    }
  return ompd_rc_ok;
}

static ompd_rc_t
show_proc_bind (struct listing *listing, const struct settings *settings)
{
  static const char *const names[]
      = { "FALSE", "TRUE", "MASTER", "CLOSE", "SPREAD" };
  uint64_t item = settings->bind;
  CHECK_SOUND (settings->bind_length <= GOMPD_MAX_DEPTH
	       && item < COUNT_OF (names));
  SHOW (listing, "OMP_PROC_BIND", "%s", names[item]);
  for (uint64_t i = 1; i < settings->bind_length; i++)
    {
      CHECK_RET (gompd_read_number (listing->space, settings->bind_list + i, 1,
				    &item));
      CHECK_SOUND (item < COUNT_OF (names));
      gompd_print (&listing->text, ",%s", names[item]);
    }
  return ompd_rc_ok;
}

/* What is the default for its kind of schedule is left out.  */

static ompd_rc_t
show_schedule (struct listing *listing, const struct settings *settings)
{
  static const char *const names[] = { "STATIC", "DYNAMIC", "GUIDED", "AUTO" };
  int kind = gompd_schedule_kind (listing->space, settings->schedule);
  bool monotonic
      = settings->schedule & CONSTANT (listing->space, GFS_MONOTONIC);
  bool is_static = kind == 1, is_auto = kind == 4;
  CHECK_SOUND (kind != 0);
  SHOW (listing, "OMP_SCHEDULE", "%s%s",
	monotonic == is_static ? ""
	: monotonic	       ? "MONOTONIC:"
			       : "NONMONOTONIC:",
	names[kind - 1]);
  if (!is_auto && settings->chunk_size != (is_static ? 0 : 1))
    gompd_print (&listing->text, ",%" PRId64, settings->chunk_size);
  return ompd_rc_ok;
}

static ompd_rc_t
show_settings (struct listing *listing, const struct settings *settings)
{
#define GIVEN(icv) \
  (settings->given >> (CONSTANT (listing->space, GOMP_ICV_##icv) - 1) % 64 & 1)
  if (GIVEN (DYNAMIC))
    SHOW (listing, "OMP_DYNAMIC", "%s", truth (settings->dynamic));
  if (GIVEN (NTHREADS))
    CHECK_RET (show_num_threads (listing, settings));
  if (GIVEN (SCHEDULE))
    CHECK_RET (show_schedule (listing, settings));
  if (GIVEN (BIND))
    CHECK_RET (show_proc_bind (listing, settings));
  if (GIVEN (STACKSIZE))
    SHOW (listing, "OMP_STACKSIZE", "%" PRIu64, settings->stacksize);
  if (GIVEN (WAIT_POLICY))
    SHOW (listing, "OMP_WAIT_POLICY", "%s",
	  settings->wait_policy > 0 ? "ACTIVE" : "PASSIVE");
  if (GIVEN (THREAD_LIMIT))
    SHOW (listing, "OMP_THREAD_LIMIT", "%" PRIu64, settings->thread_limit);
  if (GIVEN (MAX_ACTIVE_LEVELS))
    SHOW (listing, "OMP_MAX_ACTIVE_LEVELS", "%" PRIu64,
	  settings->max_active_levels);
  if (GIVEN (NTEAMS))
    SHOW (listing, "OMP_NUM_TEAMS", "%" PRId64, settings->nteams);
  if (GIVEN (TEAMS_THREAD_LIMIT))
    SHOW (listing, "OMP_TEAMS_THREAD_LIMIT", "%" PRId64,
	  settings->teams_thread_limit);
  return ompd_rc_ok;
}

static ompd_rc_t
show_host_settings (struct listing *listing, struct settings *settings)
{
  settings->given = ALL_GIVEN;
  CHECK_RET (show_settings (listing, settings));
  SHOW (listing, "OMP_NESTED", "%s", truth (settings->max_active_levels > 1));
  SHOW (listing, "OMP_DEFAULT_DEVICE", "%" PRId64, settings->default_device);
  return ompd_rc_ok;
}

/* The members that gomp_task_icv and gomp_icv_list have in common.  */
#define COMMON_SETTINGS(copy, type)                               \
  .nthreads = FIELD (copy, type, nthreads_var),                   \
  .bind = FIELD (copy, type, bind_var),                           \
  .schedule = FIELD (copy, type, run_sched_var),                  \
  .dynamic = FIELD (copy, type, dyn_var),                         \
  .max_active_levels = FIELD (copy, type, max_active_levels_var), \
  .thread_limit = FIELD (copy, type, thread_limit_var),           \
  .chunk_size = SIGNED_FIELD (copy, type, run_sched_chunk_size),  \
  .default_device = SIGNED_FIELD (copy, type, default_device_var)

/* GCC 12 has one set of settings, in its global variables.  */

static ompd_rc_t
show_global_settings (struct listing *listing)
{
  gompd_space_t *space = listing->space;
  struct gompd_struct copy;
  CHECK_RET (GET_STRUCT (space, VARIABLE (space, gomp_global_icv)->value,
			 gomp_task_icv, &copy));
  struct settings host = { COMMON_SETTINGS (&copy, gomp_task_icv) };
  uint64_t nteams, teams_thread_limit, wait_policy;
  CHECK_RET (
      GET_VARIABLE (space, gomp_nthreads_var_list, &host.nthreads_list));
  CHECK_RET (
      GET_VARIABLE (space, gomp_nthreads_var_list_len, &host.nthreads_length));
  CHECK_RET (GET_VARIABLE (space, gomp_bind_var_list, &host.bind_list));
  CHECK_RET (GET_VARIABLE (space, gomp_bind_var_list_len, &host.bind_length));
  CHECK_RET (GET_VARIABLE (space, gomp_nteams_var, &nteams));
  CHECK_RET (
      GET_VARIABLE (space, gomp_teams_thread_limit_var, &teams_thread_limit));
  CHECK_RET (GET_RUNTIME (space, stacksize, &host.stacksize));
  CHECK_RET (GET_RUNTIME (space, wait_policy, &wait_policy));
  host.nteams = nteams;
  host.teams_thread_limit = teams_thread_limit;
  host.wait_policy = gompd_signed (wait_policy, sizeof (int32_t));
  return show_host_settings (listing, &host);
}

static ompd_rc_t
show_listed (struct listing *listing, const struct gompd_struct *item)
{
  const gompd_space_t *space = listing->space;
  struct settings settings = {
    COMMON_SETTINGS (item, gomp_icv_list),
    .given = FIELD (item, gomp_icv_list, flags),
    .nthreads_list = FIELD (item, gomp_icv_list, nthreads_var_list),
    .nthreads_length = FIELD (item, gomp_icv_list, nthreads_var_list_len),
    .bind_list = FIELD (item, gomp_icv_list, bind_var_list),
    .bind_length = FIELD (item, gomp_icv_list, bind_var_list_len),
    .stacksize = FIELD (item, gomp_icv_list, stacksize),
    .nteams = SIGNED_FIELD (item, gomp_icv_list, nteams_var),
    .teams_thread_limit
    = SIGNED_FIELD (item, gomp_icv_list, teams_thread_limit_var),
    .wait_policy = SIGNED_FIELD (item, gomp_icv_list, wait_policy),
  };
  uint32_t device = FIELD (item, gomp_icv_list, device_num);
  if (device == CONSTANT (space, GOMP_DEVICE_NUM_FOR_NO_SUFFIX))
    return show_host_settings (listing, &settings);

  char numbered[sizeof "[4294967295] "];
  snprintf (numbered, sizeof numbered, "[%" PRIu32 "] ", device);
  if (device == CONSTANT (space, GOMP_DEVICE_NUM_FOR_ALL))
    listing->prefix = "[all] ";
  else if (device == CONSTANT (space, GOMP_DEVICE_NUM_FOR_DEV))
    listing->prefix = "[device] ";
  else
    listing->prefix = numbered;
  ompd_rc_t rc = show_settings (listing, &settings);
  listing->prefix = "";
  return rc;
}

#define MAX_DEVICES 65536

/* Later versions keep a list, with an item for each suffix in use.  */

static ompd_rc_t
show_listed_settings (struct listing *listing)
{
  ompd_addr_t address;
  CHECK_RET (GET_VARIABLE (listing->space, gomp_initial_icv_list, &address));
  for (size_t count = 0; address != 0; count++)
    {
      struct gompd_struct item;
      CHECK_SOUND (count < MAX_DEVICES);
      CHECK_RET (GET_STRUCT (listing->space, address, gomp_icv_list, &item));
      CHECK_RET (show_listed (listing, &item));
      CHECK_RET (listing->text.rc);
      address = FIELD (&item, gomp_icv_list, next);
    }
  return ompd_rc_ok;
}

/* Show the cpu_set_t at ADDRESS, of SIZE bytes, as runs like "0:4,8".  */

static ompd_rc_t
show_place (struct listing *listing, ompd_addr_t address, uint64_t size)
{
  unsigned width = listing->space->layout.pointer_size;
  uint64_t word = 0, run = 0;
  const char *separator = "";
  for (uint64_t cpu = 0; cpu <= 8 * size; cpu++, word >>= 1)
    {
      if (cpu % (8 * width) == 0 && cpu < 8 * size)
	CHECK_RET (gompd_read_number (listing->space, address + cpu / 8, width,
				      &word));
      if (word & 1 && run++ == 0)
	{
	  gompd_print (&listing->text, "%s%" PRIu64, separator, cpu);
	  separator = ",";
	}
      if (!(word & 1) && run > 1)
	gompd_print (&listing->text, ":%" PRIu64, run);
      run *= word & 1;
    }
  return listing->text.rc;
}

static ompd_rc_t
show_places (struct listing *listing)
{
  gompd_space_t *space = listing->space;
  uint64_t places, count, size;
  begin (listing, "OMP_PLACES");
  CHECK_RET (GET_VARIABLE (space, gomp_places_list_len, &count));
  if (count == 0)
    return ompd_rc_ok;

  CHECK_RET (GET_VARIABLE (space, gomp_places_list, &places));
  CHECK_RET (GET_VARIABLE (space, gomp_cpuset_size, &size));
  CHECK_SOUND (count <= GOMPD_MAX_THREADS && size <= GOMPD_MAX_THREADS / 8
	       && count * size <= GOMPD_MAX_STRING);
  for (uint64_t i = 0; i < count; i++)
    {
      ompd_addr_t place;
      CHECK_RET (GET_POINTER (space, places, i, &place));
      gompd_print (&listing->text, i == 0 ? "{" : ",{");
      CHECK_RET (show_place (listing, place, size));
      gompd_print (&listing->text, "}");
    }
  return ompd_rc_ok;
}

static ompd_rc_t
show_allocator (struct listing *listing)
{
  static const char *const names[]
      = { "default", "large_cap", "const", "high_bw",
	  "low_lat", "cgroup",	  "pteam", "thread" };
  gompd_space_t *space = listing->space;
  uint64_t allocator, as_given = 0;
  CHECK_RET (GET_VARIABLE (space, gomp_def_allocator, &allocator));
  begin (listing, "OMP_ALLOCATOR");
  if (allocator - 1 < COUNT_OF (names))
    gompd_print (&listing->text, "omp_%s_mem_alloc", names[allocator - 1]);
  else if (VARIABLE (space, gomp_def_allocator_envvar)->present)
    CHECK_RET (GET_VARIABLE (space, gomp_def_allocator_envvar, &as_given));
  return as_given ? gompd_print_remote (&listing->text, space, as_given)
		  : ompd_rc_ok;
}

/* The settings that no version keeps by device.  */

static ompd_rc_t
show_process_settings (struct listing *listing)
{
  gompd_space_t *space = listing->space;
  uint64_t value;
  CHECK_RET (GET_VARIABLE (space, gomp_cancel_var, &value));
  SHOW (listing, "OMP_CANCELLATION", "%s", truth (value));
  CHECK_RET (GET_VARIABLE (space, gomp_max_task_priority_var, &value));
  SHOW (listing, "OMP_MAX_TASK_PRIORITY", "%" PRIu64, value);
  CHECK_RET (GET_VARIABLE (space, gomp_display_affinity_var, &value));
  SHOW (listing, "OMP_DISPLAY_AFFINITY", "%s", truth (value));
  CHECK_RET (GET_VARIABLE (space, gomp_affinity_format_var, &value));
  begin (listing, "OMP_AFFINITY_FORMAT");
  CHECK_RET (gompd_print_remote (&listing->text, space, value));
  CHECK_RET (GET_VARIABLE (space, gomp_target_offload_var, &value));
  SHOW (listing, "OMP_TARGET_OFFLOAD", "%s",
	value == CONSTANT (space, GOMP_TARGET_OFFLOAD_MANDATORY)  ? "MANDATORY"
	: value == CONSTANT (space, GOMP_TARGET_OFFLOAD_DISABLED) ? "DISABLED"
								  : "DEFAULT");
  CHECK_RET (GET_RUNTIME (space, debug, &value));
  SHOW (listing, "OMP_DEBUG", "%s", value ? "enabled" : "disabled");

  /* The runtime has turned this one into places.  */
  begin (listing, "GOMP_CPU_AFFINITY");
  CHECK_RET (GET_RUNTIME (space, stacksize, &value));
  SHOW (listing, "GOMP_STACKSIZE", "%" PRIu64, value);
  CHECK_RET (GET_VARIABLE (space, gomp_spin_count_var, &value));
  SHOW (listing, "GOMP_SPINCOUNT", "%" PRIu64, value);
  return ompd_rc_ok;
}

static ompd_rc_t
show_all (struct listing *listing)
{
  const gompd_space_t *space = listing->space;
  SHOW (listing, "_OPENMP", "%" PRIu64,
	CONSTANT (space, GOMPD_OPENMP_VERSION));
  CHECK_RET (CONSTANT (space, GOMPD_GCC_MAJOR) >= 13
		 ? show_listed_settings (listing)
		 : show_global_settings (listing));
  CHECK_RET (show_places (listing));
  CHECK_RET (show_allocator (listing));
  return show_process_settings (listing);
}

/* All the strings are in one block, which the first of them begins.  */

ompd_rc_t
ompd_get_display_control_vars (ompd_address_space_handle_t *space,
			       const char *const **control_vars)
{
  CHECK (space, control_vars);
  if (space->device != NULL)
    return ompd_rc_unavailable;
  struct listing listing = { .space = space, .prefix = "" };
  const char **vars = NULL, *string;
  ompd_rc_t rc = show_all (&listing);
  if (rc == ompd_rc_ok)
    rc = gompd_alloc (listing.count + 1, sizeof *vars, &vars);
  if (rc != ompd_rc_ok)
    listing.text.rc = rc;
  rc = gompd_finish_text (&listing.text, &string);
  if (rc != ompd_rc_ok)
    {
      gompd_free (vars);
      return rc;
    }

  for (size_t i = 0; i < listing.count; i++, string += strlen (string) + 1)
    vars[i] = string;
  *control_vars = vars;
  return ompd_rc_ok;
}

ompd_rc_t
ompd_rel_display_control_vars (const char *const **control_vars)
{
  if (control_vars == NULL || *control_vars == NULL)
    return ompd_rc_bad_input;
  if (gompd_api_version == 0)
    return ompd_rc_callback_error;
  gompd_free (**control_vars);
  gompd_free (*control_vars);
  *control_vars = NULL;
  return ompd_rc_ok;
}
