/* Every ICV.  Those that the OpenMP API cannot tell come from the environment
   that icvs.exp sets, which this program reads for itself.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#define _GNU_SOURCE
#include "truth.h"
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int
is_set_to (const char *variable, const char *value)
{
  const char *text = getenv (variable);
  return text != NULL && strcasestr (text, value) != NULL;
}

static void
state_schedule (void)
{
  static const char *const names[]
      = { "", "static", "dynamic", "guided", "auto" };
  omp_sched_t schedule;
  int chunk;
  omp_get_schedule (&schedule, &chunk);
  unsigned kind = schedule & ~omp_sched_monotonic;
  ICV ("run-sched=%u+|%s%s,%d", schedule,
       kind != schedule && kind != omp_sched_static ? "monotonic:" : "",
       names[kind], chunk);
}

static void
state_places (void)
{
  int count = omp_get_partition_num_places ();
  int places[count + 1];
  char list[12 * count + 1];
  places[0] = -1;
  list[0] = '\0';
  omp_get_partition_place_nums (places);
  for (int i = 0; i < count; i++)
    sprintf (strchr (list, '\0'), "%s%d", i ? "," : "", places[i]);
  ICV ("place-partition=%d%s|%s", places[0], count > 1 ? "+" : "", list);
  ICV ("place-assignment=%d", omp_get_place_num ());
}

static void
state_affinity_format (void)
{
  size_t size = omp_get_affinity_format (NULL, 0) + 1;
  char *format = malloc (size);
  omp_get_affinity_format (format, size);
  ICV ("affinity-format=-|%s", format);
  free (format);
}

/* Each statement tells the other ICVs of a task.  */

static void
state_task_icvs (void)
{
  state_schedule ();
  state_places ();
  ICV ("structured-thread-limit=%d", omp_get_thread_limit ());
}

static void
state_device_icvs (void)
{
  state_affinity_format ();
  ICV ("cancel=%d", omp_get_cancellation ());
  ICV ("max-task-priority=%d", omp_get_max_task_priority ());
  ICV ("nteams=%d", omp_get_max_teams ());
  ICV ("teams-thread-limit=%d", omp_get_teams_thread_limit ());
  ICV ("num-procs=%d", omp_get_num_procs ());
  ICV ("num-devices=%d", omp_get_num_devices ());
  ICV ("device-num=%d", omp_get_device_num ());
  ICV ("debug=%d", is_set_to ("OMP_DEBUG", "enabled"));
  ICV ("display-affinity=%d", is_set_to ("OMP_DISPLAY_AFFINITY", "true"));
  ICV ("wait-policy=%d", is_set_to ("OMP_WAIT_POLICY", "active"));
  ICV ("target-offload=%d", 2 * is_set_to ("OMP_TARGET_OFFLOAD", "disabled"));
  ICV ("def-sched=%d", omp_sched_static);

  /* libgomp has no tools and no free agents, and hides no device.  */
  ICV ("tool=0\ntool-libraries=-|\ntool-verbose-init=-|disabled");
  ICV ("free-agent=0\nfree-agent-thread-limit=0\navailable-devices=-|*");
}

static void
state_stack_size (void)
{
  pthread_attr_t attributes;
  size_t size;
  pthread_getattr_np (pthread_self (), &attributes);
  pthread_attr_getstacksize (&attributes, &size);
  pthread_attr_destroy (&attributes);
  ICV ("stacksize=%zu", size);
}

static void
change_task_icvs (int seed)
{
  omp_set_num_threads (2 + seed);
  omp_set_schedule (omp_sched_dynamic | seed % 2 * omp_sched_monotonic, seed);
  omp_set_default_device (seed);
  omp_set_max_active_levels (4 + seed);
  state_task_icvs ();
}

static void
nest (int depth)
{
  truth_t region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(2)
  {
    TASK (member, region);
    int number = omp_get_thread_num ();
    state_task_icvs ();
    if (number == 1)
      {
	state_stack_size ();
	omp_set_default_allocator (omp_low_lat_mem_alloc);
	change_task_icvs (depth);
	if (depth < 3)
	  nest (depth + 1);
      }
#pragma omp task final(number)
    {
      TASK (child, member);
      omp_set_dynamic (1);
      change_task_icvs (7);
    }
#pragma omp taskwait
    state_task_icvs ();
  }
  REGION_ENDED (region);
}

int
main (void)
{
  SETTINGS ();
  ICV ("implicit-task=1\nexplicit-task=0\nteam-generator=%d",
       ompd_generator_program);
  state_device_icvs ();
  state_task_icvs ();
  omp_set_dynamic (0);
  nest (1);

  omp_set_num_teams (5);
  omp_set_teams_thread_limit (6);
  omp_set_affinity_format ("thread %n");
  state_device_icvs ();
  change_task_icvs (2);
  return 0;
}
