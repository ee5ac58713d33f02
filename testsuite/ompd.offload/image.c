/* Registers a program's target regions, as the offload linker's code would.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "image.h"

#include <stdlib.h>

/* From libgomp's gomp-constants.h.  */
enum
{
  VERSION = 1 << 16,
  NVIDIA_PTX = 5,
  GCN = 8
};

extern void GOMP_offload_register_ver (unsigned, const void *, int,
				       const void *);

#ifdef EMULATED
#define IMAGE gpu_image
#else
static void
call (kernel_t *function, void *arguments, unsigned blocks)
{
  (void) blocks;
  function (arguments);
}

static const struct image IMAGE = { OWN_TABLES, call };
#endif

/* What the nvptx plugin expects.  The mock driver takes the image for the PTX,
   and a function's place in it for the name.  */

static const void *
describe_ptx (void)
{
  static struct
  {
    const void *code;
    size_t size;
  } object = { &IMAGE, 1 };
  static struct launch
  {
    const char *name;
    unsigned short dimensions[3];
  } launches[10];
  static struct
  {
    const void *objects;
    unsigned object_count;
    const void *variables;
    unsigned variable_count;
    const struct launch *launches;
    unsigned launch_count;
  } data = { &object, 1, NULL, 0, launches, 0 };

  data.launch_count = IMAGE.functions_end - IMAGE.functions;
  for (unsigned i = 0; i < data.launch_count; i++)
    launches[i].name = &"0123456789"[i];
  return &data;
}

static __attribute__ ((constructor)) void
register_image (void)
{
  static const void *table[] = { OWN_TABLES };
  if (getenv ("MOCK_CUDA"))
    GOMP_offload_register_ver (VERSION | 1, table, NVIDIA_PTX,
			       describe_ptx ());
  else if (!getenv ("NO_IMAGE"))
    GOMP_offload_register_ver (VERSION, table, GCN, &IMAGE);
}
