/* Walks the threads, regions and tasks of kernels.c on an emulated GPU.  With
   MOCK_CUDA set that is an nvptx device behind the real plugin, else amdgcn.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#define _GNU_SOURCE
#include "walk.h"
#include "../tool/report.h"
#include "image.h"
#include "own-tool.h"

#include <ctype.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The regions run on the second device, so that a match by luck shows.  */
#define DEVICE 1
#define PATIENCE_SECONDS 20

static bool is_cuda;
static struct _ompd_aspace_cont host_context, device_context;
static ompd_address_space_handle_t *host, *device;
static pthread_mutex_t tool = PTHREAD_MUTEX_INITIALIZER;

static void
check (const char *label, const char *name, bool holds)
{
  report (holds, "%s: %s", label, name);
}

static uint64_t
device_id (int number)
{
  if (!is_cuda)
    return number;
  void *driver = dlopen ("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  return ((uintptr_t *) dlsym (driver, "mock_contexts"))[number];
}

static ompd_rc_t
open_device (uint64_t id, ompd_address_space_handle_t **handle)
{
  ompd_device_t kind
      = is_cuda ? OMPD_DEVICE_KIND_CUDA : GOMPD_DEVICE_KIND_AMDGCN;
  return ompd_device_initialize (host, &device_context, kind, sizeof id, &id,
				 handle);
}

/* Lane LANE of warp INDEX in the caller's block.  */

static ompd_cudathread_coord_t
coordinates (int index, int lane)
{
  return (ompd_cudathread_coord_t){ .cudaDevId = DEVICE,
				    .cudaContext = device_id (DEVICE),
				    .warpSize = 32,
				    .gridId = gpu_self.grid,
				    .gridDim = { gpu_self.blocks, 1, 1 },
				    .blockDim = { 32, GPU_WARPS, 1 },
				    .blockIdx = { gpu_self.block, 0, 0 },
				    .threadIdx = { lane, index, 0 } };
}

static ompd_rc_t
find_thread (ompd_cudathread_coord_t coord, ompd_thread_handle_t **thread)
{
  if (device == NULL
      && open_device (device_id (DEVICE), &device) != ompd_rc_ok)
    return ompd_rc_error;
  return ompd_get_thread_handle (device, OMPD_THREAD_ID_CUDALOGICAL,
				 sizeof coord, &coord, thread);
}

/* The ICV NAME of HANDLE, or -1.  */

static long
icv (void *handle, const char *name)
{
  ompd_icv_id_t id = 0;
  ompd_scope_t scope;
  for (int more = 1, found = 0; !found; more = more && !found)
    {
      const char *next;
      if (!more || ompd_enumerate_icvs (host, id, &id, &next, &scope, &more))
	return -1;
      found = strcmp (next, name) == 0;
      own_callbacks.free_memory ((void *) next);
    }
  ompd_word_t value;
  return ompd_get_icv_from_scope (handle, scope, id, &value) ? -1 : value;
}

/* Is REGION on the host, by its first thread?  */

static bool
is_on_host (ompd_parallel_handle_t *region)
{
  ompd_thread_handle_t *thread = NULL;
  ompd_address_space_handle_t *space = NULL;
  ompd_get_thread_in_parallel (region, 0, &thread);
  ompd_get_device_from_thread (thread, &space);
  ompd_rel_thread_handle (thread);
  return space == host;
}

/* These spell a chain as walk.h says, with ! for an error, and release it.  */

static void
spell_regions (ompd_parallel_handle_t *region, char *text)
{
  ompd_parallel_handle_t *outer;
  int letter = "!splt"[1 + icv (region, "team-generator-var")];
  text[0] = is_on_host (region) ? toupper (letter) : letter;
  ompd_rc_t rc = ompd_get_enclosing_parallel_handle (region, &outer);
  ompd_rel_parallel_handle (region);
  if (rc == ompd_rc_ok)
    spell_regions (outer, text + 1);
  else
    strcpy (text + 1, rc == ompd_rc_unavailable ? "" : "!");
}

static void
spell_tasks (ompd_task_handle_t *task, char *text)
{
  ompd_task_handle_t *parent;
  ompd_parallel_handle_t *region = NULL;
  int letter = "!ie"[1 + icv (task, "explicit-task-var")];
  ompd_get_task_parallel_handle (task, &region);
  text[0] = is_on_host (region) ? toupper (letter) : letter;
  ompd_rc_t rc = ompd_get_generating_task_handle (task, &parent);
  ompd_rel_parallel_handle (region);
  ompd_rel_task_handle (task);
  if (rc == ompd_rc_ok)
    spell_tasks (parent, text + 1);
  else
    strcpy (text + 1, rc == ompd_rc_unavailable ? "" : "!");
}

struct guest
{
  const char *label, *regions, *tasks;
  struct truth truth;
  ompd_cudathread_coord_t coord;
};

/* Is THREAD the one at COORD, and member NUMBER of REGION?  */

static bool
is_known (ompd_thread_handle_t *thread, ompd_cudathread_coord_t coord,
	  ompd_parallel_handle_t *region, int number)
{
  ompd_cudathread_coord_t found;
  ompd_thread_handle_t *member = NULL;
  int order = 1;
  coord.threadIdx.x = 0;
  ompd_get_thread_in_parallel (region, number, &member);
  ompd_thread_handle_compare (thread, member, &order);
  bool same = ompd_get_thread_id (member, OMPD_THREAD_ID_CUDALOGICAL,
				  sizeof found, &found)
		  == ompd_rc_ok
	      && memcmp (&found, &coord, sizeof found) == 0;
  ompd_rel_thread_handle (member);
  return same && order == 0;
}

/* Return what is wrong about GUEST, or null.  */

static const char *
examine (const struct guest *guest)
{
  ompd_thread_handle_t *thread = NULL;
  ompd_parallel_handle_t *region = NULL;
  ompd_task_handle_t *task = NULL;
  find_thread (guest->coord, &thread);
  ompd_get_curr_parallel_handle (thread, &region);
  ompd_get_curr_task_handle (thread, &task);
  struct truth found = {
    icv (task, "thread-num-var"), icv (region, "team-size-var"),
    icv (region, "levels-var"),	  icv (region, "active-levels-var"),
    icv (task, "team-num-var"),	  icv (task, "league-size-var"),
    icv (task, "nthreads-var"),	  icv (task, "thread-limit-var"),
    icv (task, "final-task-var"),
  };
  bool known
      = is_known (thread, guest->coord, region, guest->truth.thread_num);
  char regions[64], tasks[64];
  spell_regions (region, regions);
  spell_tasks (task, tasks);
  ompd_rel_thread_handle (thread);

  if (memcmp (&found, &guest->truth, sizeof found) != 0)
    return "ICVs";
  if (strcmp (regions, guest->regions) != 0)
    return "chain of regions";
  if (strcmp (tasks, guest->tasks) != 0)
    return "chain of tasks";
  return known ? NULL : "thread id";
}

/* Do A and B have the same region, STEPS out from their current ones?  */

static bool
share_region (const struct guest *a, const struct guest *b, int steps)
{
  ompd_parallel_handle_t *regions[2] = { NULL, NULL };
  for (int i = 0; i < 2; i++)
    {
      ompd_thread_handle_t *thread = NULL;
      find_thread ((i ? b : a)->coord, &thread);
      ompd_get_curr_parallel_handle (thread, &regions[i]);
      ompd_rel_thread_handle (thread);
      for (int step = 0; step < steps; step++)
	{
	  ompd_parallel_handle_t *inner = regions[i];
	  ompd_get_enclosing_parallel_handle (inner, &regions[i]);
	  ompd_rel_parallel_handle (inner);
	}
    }
  int order = 1;
  ompd_parallel_handle_compare (regions[0], regions[1], &order);
  ompd_rel_parallel_handle (regions[0]);
  ompd_rel_parallel_handle (regions[1]);
  return order == 0;
}

/* The other threads do not stop for us, and may be on their way to a wait.
   So a wrong answer gets another try, until DEADLINE.  */

static bool
try_again (time_t deadline)
{
  usleep (1000);
  return time (NULL) < deadline;
}

static void
examine_all (const struct guest *guests, int count)
{
  time_t deadline = time (NULL) + PATIENCE_SECONDS;
  for (const struct guest *guest = guests; guest < guests + count; guest++)
    {
      const char *fault;
      while ((fault = examine (guest)) && try_again (deadline))
	;
      report (!fault, "%s: team %d, thread %d%s%s", guest->label,
	      guest->truth.team_num, (int) guest->coord.threadIdx.y,
	      fault ? ": " : "", fault ? fault : "");
    }

  if (strcmp (guests->label, "nowait") == 0
      || strcmp (guests->label, "beside nowait") == 0)
    check ("nowait", "two target regions",
	   !share_region (guests, guests + 1, 0));
  if (strcmp (guests->label, "teams") != 0)
    return;
  bool right = true;
  for (const struct guest *guest = guests; guest < guests + count; guest++)
    right &= (share_region (guests, guest, 0)
		  == (guest->truth.team_num == guests->truth.team_num)
	      && share_region (guests, guest, 1)
	      && share_region (guests, guest, 2));
  check ("teams", "own parallel regions, one league, one target region",
	 right);
}

void
meet (const char *label, int count, const char *regions, const char *tasks,
      struct truth truth)
{
  static pthread_cond_t over = PTHREAD_COND_INITIALIZER;
  static struct guest guests[16];
  static int arrived, meetings;

  pthread_mutex_lock (&tool);
  int meeting = meetings;
  guests[arrived++] = (struct guest){ label, regions, tasks, truth,
				      coordinates (gpu_self.index, 17) };
  if (arrived == count)
    {
      examine_all (guests, count);
      arrived = 0;
      meetings++;
      pthread_cond_broadcast (&over);
    }
  while (meetings == meeting)
    pthread_cond_wait (&over, &tool);
  pthread_mutex_unlock (&tool);
}

void
await_state (const char *label, int index, ompt_state_t state)
{
  time_t deadline = time (NULL) + PATIENCE_SECONDS;
  ompd_word_t found = -1;
  ompd_thread_handle_t *thread = NULL;
  find_thread (coordinates (index, 0), &thread);
  while ((ompd_get_state (thread, &found, NULL) || found != state)
	 && try_again (deadline))
    ;
  report (found == state, "%s: state of thread %d", label, index);
  ompd_rel_thread_handle (thread);
}

static ompd_task_handle_t *kept;

void
keep_task (void)
{
  ompd_thread_handle_t *thread = NULL;
  find_thread (coordinates (0, 0), &thread);
  ompd_get_curr_task_handle (thread, &kept);
  ompd_rel_thread_handle (thread);

  /* The compiler does not tell amdgcn's runtime.  */
  ompd_address_t entry;
  ompd_rc_t rc = ompd_get_task_function (kept, &entry);
  check ("after", "the region's function",
	 is_cuda
	     ? rc == ompd_rc_ok && entry.segment == OMPD_SEGMENT_CUDA_PTX_CODE
		   && entry.address == (uintptr_t) gpu_self.function
	     : rc == ompd_rc_unavailable);
}

void
check_kept_task (void)
{
  ompd_address_t entry;
  check ("next launch", "a task of the last is stale",
	 kept
	     && ompd_get_task_function (kept, &entry) == ompd_rc_stale_handle);
  ompd_rel_task_handle (kept);
}

/* Make each read of a call fail in turn, until the call makes no more.  */

static bool
opening_fails_cleanly (void)
{
  for (long read = 1;; read++)
    {
      ompd_address_space_handle_t *handle = NULL;
      own_failing_read = read;
      ompd_rc_t rc = open_device (device_id (DEVICE), &handle);
      bool failed = own_failing_read == 0;
      own_failing_read = 0;
      if (!failed)
	return read > 3
	       && ompd_rel_address_space_handle (handle) == ompd_rc_ok;
      if (rc != ompd_rc_device_read_error || handle != NULL)
	return false;
    }
}

static bool
finding_fails_cleanly (void)
{
  ompd_address_space_handle_t *lasting = device;
  bool clean = true, failed = true;
  for (long read = 1; failed; read++)
    {
      ompd_thread_handle_t *thread = NULL;
      open_device (device_id (DEVICE), &device);
      own_failing_read = read;
      ompd_rc_t rc = find_thread (coordinates (2, 0), &thread);
      failed = own_failing_read == 0;
      own_failing_read = 0;
      if (failed)
	{
	  clean &= rc == ompd_rc_device_read_error && thread == NULL;
	  rc = find_thread (coordinates (2, 0), &thread);
	}
      clean &= rc == ompd_rc_ok;
      ompd_rel_thread_handle (thread);
      ompd_rel_address_space_handle (device);
    }
  device = lasting;
  return clean;
}

void
misuse (void)
{
  ompd_address_space_handle_t *other = NULL;
  ompd_thread_handle_t *thread = NULL;
  uint64_t id = device_id (DEVICE);
  ompd_device_t wrong
      = is_cuda ? GOMPD_DEVICE_KIND_AMDGCN : OMPD_DEVICE_KIND_CUDA;
  ompd_cudathread_coord_t no_block = coordinates (0, 0);
  no_block.blockIdx.x = 7;

#define EXPECT(name, call, rc) check ("errors", name, (call) == ompd_rc_##rc)
  EXPECT ("another id", open_device (id + 8, &other), unavailable);
  EXPECT ("an unused device", open_device (device_id (0), &other),
	  unavailable);
  EXPECT (
      "another kind",
      ompd_device_initialize (host, &device_context, wrong, 8, &id, &other),
      unavailable);
  EXPECT (
      "a short id",
      ompd_device_initialize (host, &device_context, wrong, 4, &id, &other),
      bad_input);
  device_context.is_plain = 1;
  EXPECT ("a device without hooks", open_device (id, &other), incompatible);
  device_context.is_plain = 0;
  EXPECT ("no such warp", find_thread (coordinates (GPU_WARPS, 0), &thread),
	  unavailable);
  EXPECT ("no such block", find_thread (no_block, &thread), unavailable);
  EXPECT ("an id of the host",
	  ompd_get_thread_handle (device, OMPD_THREAD_ID_LWP, 8, &id, &thread),
	  unsupported);
  check ("errors", "give no handle", other == NULL && thread == NULL);
  check ("errors", "a failed read gives no device", opening_fails_cleanly ());
  check ("errors", "a failed read gives no thread", finding_fails_cleanly ());
  check ("device", "its number", icv (device, "device-num-var") == DEVICE);

  ompd_thread_id_t *kinds;
  ompd_size_t *sizes;
  int count;
  ompd_get_device_thread_id_kinds (device, &kinds, &sizes, &count);
  check ("device", "its kind of thread id",
	 count == 1 && *kinds == OMPD_THREAD_ID_CUDALOGICAL && *sizes == 128);
  own_callbacks.free_memory (kinds);
  own_callbacks.free_memory (sizes);
}

/* Each device that is in use has an id of its own.  */

static void
check_both_devices (void)
{
#pragma omp target enter data device(0) map(to : is_cuda)
  ompd_address_space_handle_t *first = NULL;
  open_device (device_id (0), &first);
  check ("device", "the other id gives the other device",
	 icv (first, "device-num-var") == 0);
  ompd_rel_address_space_handle (first);
}

int
main (void)
{
  is_cuda = getenv ("MOCK_CUDA") != NULL;
  device_context.global
      = is_cuda ? OMPD_SEGMENT_CUDA_PTX_GLOBAL : GOMPD_SEGMENT_AMDGCN_GLOBAL;
  device_context.shared
      = is_cuda ? OMPD_SEGMENT_CUDA_PTX_SHARED : GOMPD_SEGMENT_AMDGCN_LOCAL;
  setvbuf (stdout, NULL, _IOLBF, 0);
  alarm (120);
  ompd_initialize (202411, &own_callbacks);
  ompd_process_initialize (&host_context, &host);

  run_regions (DEVICE, !is_cuda);
  check_both_devices ();

  ompd_rel_address_space_handle (host);
  ompd_rel_address_space_handle (device);
  check ("end", "every read named its segment", own_stray_reads == 0);
  check ("end", "all memory is given back", own_blocks == 0);
  return 0;
}
