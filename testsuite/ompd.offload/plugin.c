/* An offload plugin in amdgcn's place.  Its two devices have memory of their
   own, and run regions on threads of the host.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "image.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#ifndef PLUGIN_VERSION
#define PLUGIN_VERSION 1
#endif

extern void GOMP_PLUGIN_target_task_completion (void *);

/* The program can hold up a step, which is named by its function.  */
extern void on_plugin_step (const char *) __attribute__ ((weak));
#define STEP(device) \
  ((void) (device), on_plugin_step ? on_plugin_step (__func__) : (void) 0)

static const struct image *image;

#define CONSTANT(type, name, value) \
  type GOMP_OFFLOAD_##name (void) { return value; }

CONSTANT (unsigned, version, PLUGIN_VERSION)
CONSTANT (const char *, get_name, "gcn")
CONSTANT (unsigned, get_caps, 1 << 2)
CONSTANT (int, get_type, 8)
CONSTANT (int, get_num_devices, getenv ("NO_DEVICES") ? 0 : 2)
CONSTANT (bool, fini_device, true)
CONSTANT (bool, unload_image, true)

bool
GOMP_OFFLOAD_init_device (int device)
{
  STEP (device);
  return true;
}

int
GOMP_OFFLOAD_load_image (int device, unsigned version, const void *data,
			 uintptr_t (**table)[2])
{
  STEP (device);
  (void) version;
  image = data;
  size_t functions = image->functions_end - image->functions;
  size_t count = functions + (image->variables_end - image->variables) / 2;

  /* The last entry is for variables of libgomp's own, which it lacks.  */
  *table = calloc (count + 1, sizeof **table);
  for (size_t i = 0; i < functions; i++)
    (*table)[i][0] = (uintptr_t) image->functions[i];
  for (size_t i = functions; i < count; i++)
    {
      size_t size = image->variables[2 * (i - functions) + 1] << 1 >> 1;
      (*table)[i][0] = (uintptr_t) malloc (size);
      (*table)[i][1] = (*table)[i][0] + size;
    }
  return count + 1;
}

void *
GOMP_OFFLOAD_alloc (int device, size_t size)
{
  STEP (device);
  return malloc (size);
}

bool
GOMP_OFFLOAD_free (int device, void *memory)
{
  STEP (device);
  free (memory);
  return true;
}

#define COPY(name)                                                  \
  bool GOMP_OFFLOAD_##name (int device, void *to, const void *from, \
			    size_t size)                            \
  {                                                                 \
    STEP (device);                                                  \
    memcpy (to, from, size);                                        \
    return true;                                                    \
  }

COPY (host2dev)
COPY (dev2host)
COPY (dev2dev)

/* GCC 16 requires this.  */

bool
GOMP_OFFLOAD_memset (int device, void *memory, int byte, size_t size)
{
  STEP (device);
  memset (memory, byte, size);
  return true;
}

struct job
{
  kernel_t *function;
  void *arguments, *task;
  unsigned blocks;
};

static void *
run_job (void *data)
{
  struct job *job = data;
  image->launch (job->function, job->arguments, job->blocks);
  if (job->task != NULL)
    GOMP_PLUGIN_target_task_completion (job->task);
  free (job);
  return NULL;
}

/* The compiler puts the number of teams first in ARGS, above 16 bits.  */

static pthread_t
start (int device, kernel_t *function, void *arguments, void **args,
       void *task)
{
  STEP (device);
  intptr_t teams = (intptr_t) args[0] >> 16;
  struct job *job = malloc (sizeof *job);
  *job = (struct job){ function, arguments, task, teams > 0 ? teams : 1 };
  pthread_t thread;
  if (pthread_create (&thread, NULL, run_job, job) != 0)
    abort ();
  return thread;
}

void
GOMP_OFFLOAD_run (int device, kernel_t *function, void *arguments, void **args)
{
  pthread_join (start (device, function, arguments, args, NULL), NULL);
}

void
GOMP_OFFLOAD_async_run (int device, kernel_t *function, void *arguments,
			void **args, void *task)
{
  pthread_detach (start (device, function, arguments, args, task));
}
