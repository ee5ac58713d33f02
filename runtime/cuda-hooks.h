/* What libgomp's nvptx plugin adds for OMPD.  The plugin includes this.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifdef LIBGOMP_OMPD

#ifdef __cplusplus
extern "C"
#endif
    uint64_t
    GOMP_OFFLOAD_ompd_device_id (int);

/* A debugger knows the initialized device ORDINAL by its CUDA context.  */

uint64_t
GOMP_OFFLOAD_ompd_device_id (int ordinal)
{
  return (uintptr_t) ptx_devices[ordinal]->ctx;
}

#endif
