/* A libcuda.so.1 of two devices, for libgomp's real nvptx plugin.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "image.h"

#include <stdlib.h>
#include <string.h>

enum
{
  SUCCESS = 0,
  INVALID_CONTEXT = 201,
  NOT_FOUND = 500,
  NOT_SUPPORTED = 801
};

/* A context points to its device's number.  The tests read these.  */
int *mock_contexts[2];
static __thread int *current;
static const struct image *image;

#define OUTPUT(name, type, value) \
  int name (type *result)         \
  {                               \
    *result = (value);            \
    return SUCCESS;               \
  }
#define RESULT(name, status) \
  int name (void) { return status; }

RESULT (cuInit, SUCCESS)
RESULT (cuCtxSynchronize, SUCCESS)
RESULT (cuCtxDestroy, SUCCESS)
RESULT (cuLinkCreate, SUCCESS)
RESULT (cuLinkComplete, SUCCESS)
RESULT (cuLinkDestroy, SUCCESS)
RESULT (cuModuleLoadData, SUCCESS)
RESULT (cuModuleUnload, SUCCESS)
RESULT (cuDeviceGetName, SUCCESS)
RESULT (cuMemFree, SUCCESS)
RESULT (cuModuleGetGlobal, NOT_FOUND)
/* The tests link the routines that the plugin only looks up to this.  */
RESULT (mock_refuse, NOT_SUPPORTED)
OUTPUT (cuDeviceGetCount, int, 2)
OUTPUT (cuDriverGetVersion, int, 12000)
OUTPUT (cuCtxGetCurrent, int *, current)

int
cuDeviceGet (int *device, int ordinal)
{
  *device = ordinal;
  return SUCCESS;
}

/* Attribute 10 is the size of a warp; the rest only bound a launch.  */

int
cuDeviceGetAttribute (int *value, int attribute)
{
  *value = attribute == 10 ? 32 : 1024;
  return SUCCESS;
}

/* Attribute 0 is how many threads a block can have, and 4 counts registers. */

int
cuFuncGetAttribute (int *value, int attribute)
{
  *value = attribute == 0 ? 32 * GPU_WARPS : 1;
  return SUCCESS;
}

int
cuCtxCreate (int **context, unsigned flags, int device)
{
  (void) flags;
  *context = current = mock_contexts[device] = malloc (sizeof **context);
  *current = device;
  return SUCCESS;
}

int
cuCtxGetDevice (int *device)
{
  if (current == NULL)
    return INVALID_CONTEXT;
  *device = *current;
  return SUCCESS;
}

int
cuCtxPushCurrent (int *context)
{
  current = context;
  return SUCCESS;
}

int
cuCtxPopCurrent (int **context)
{
  *context = current;
  current = NULL;
  return SUCCESS;
}

int
cuLinkAddData (void *state, int type, const void *code)
{
  (void) state;
  (void) type;
  image = code;
  return SUCCESS;
}

int
cuModuleGetFunction (kernel_t **function, void *module, const char *name)
{
  (void) module;
  *function = image->functions[*name - '0'];
  return SUCCESS;
}

/* Nothing is freed, so a block's size can be any.  */

int
cuMemAlloc (void **memory, size_t size)
{
  *memory = malloc (size);
  return SUCCESS;
}

int
cuMemGetAddressRange (void **base, size_t *size, void *memory)
{
  *base = memory;
  *size = (size_t) 1 << 40;
  return SUCCESS;
}

int
cuMemcpyHtoD (void *to, const void *from, size_t size)
{
  memcpy (to, from, size);
  return SUCCESS;
}

int cuMemcpyDtoH (void *, const void *, size_t)
    __attribute__ ((alias ("cuMemcpyHtoD")));

/* EXTRA[1] points to the kernel's parameters, of which the first is ours.  */

int
cuLaunchKernel (kernel_t *function, unsigned blocks, unsigned grid_y,
		unsigned grid_z, unsigned lanes, unsigned warps,
		unsigned block_z, unsigned shared_size, void *stream,
		void **parameters, void ***extra)
{
  (void) shared_size;
  if (grid_y * grid_z * block_z != 1 || lanes != 32 || warps != GPU_WARPS
      || stream || parameters)
    return NOT_SUPPORTED;
  image->launch (function, *extra[1], blocks);
  return SUCCESS;
}
