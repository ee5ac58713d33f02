/* The hooks for offloading: in the host's runtime, and in a device's.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef OMPD_OFFLOAD_H
#define OMPD_OFFLOAD_H

#ifdef LIBGOMP_OMPD

#ifdef HAVE_ATTRIBUTE_VISIBILITY
#pragma GCC visibility push(hidden)
#endif

/* runtime/offload-hooks.c, on the host.  */
extern void gompd_load_plugin (struct gomp_device_descr *, void *);
extern void gompd_identify_device (struct gomp_device_descr *);
extern __typeof (GOMP_OFFLOAD_run) gompd_run;
extern __typeof (GOMP_OFFLOAD_async_run) gompd_async_run;
extern void gompd_launch_end (void);

/* runtime/accel.c, on a device.  */
extern void gompd_block_begin (void *, unsigned, void (*) (void *), void *);
extern void gompd_block_end (void);

#ifdef HAVE_ATTRIBUTE_VISIBILITY
#pragma GCC visibility pop
#endif

/* The thread waits for DEVICE, in the way that KIND says.  */
#define GOMPD_DEVICE_WAIT(kind, device) \
  gompd_use_thread ();                  \
  GOMPD_DETAILED_WAIT (kind, device, NULL)

GOMPD_INLINE void
gompd_launch_pop (struct gompd_launch *launch)
{
  gompd_pop (&launch->activity);
}

/* The thread sees to the target region FN on DEVICE.  */
#define GOMPD_LAUNCH(device, fn)                                   \
  struct gompd_launch gompd_launch GOMPD_UNTIL (gompd_launch_pop); \
  gompd_use_thread ();                                             \
  gompd_launch.activity.object = (device);                         \
  gompd_launch.activity.detail = (const void *) (fn);              \
  gompd_launch.activity.number = GOMPD_LAUNCH_BEFORE;              \
  gompd_wait_begin (&gompd_launch.activity, GOMPD_TARGET_RUN)

#define gompd_run_func(device) gompd_run
#define gompd_async_run_func(device) gompd_async_run

/* The target region that is starting on the host was meant for DEVICE.  */
#define gompd_fall_back(device)    \
  (gompd_self ()->link.top->number \
   = (device) ? (device) -gompd_runtime.devices + 1 : 0)

#define gompd_load_image(tgt, function_count, variable_count) \
  ((tgt)->ompd.functions = (function_count),                  \
   (tgt)->ompd.variables = (variable_count))

#if GOMPD_ON_DEVICE

#define gompd_block_size(count) \
  (sizeof (struct gompd_block) + (count) * sizeof (struct gompd_thread))

/* The first thread of a block of COUNT has set up their gomp_threads.  */
#define gompd_nvptx_begin(count, fn, arguments)                         \
  gompd_block_begin (gomp_alloca (gompd_block_size (count)), count, fn, \
		     arguments)
#define GOMPD_GCN_ARGUMENTS(kernargs) \
  void *gompd_arguments = *(void **) (kernargs)
#define gompd_gcn_begin(count)                                            \
  gompd_block_begin (team_malloc (gompd_block_size (count)), count, NULL, \
		     gompd_arguments)

/* The back end's definition of NAME, which runtime/accel.c calls from its own.
   It has many ways out, and they differ between releases.  */
#define GOMPD_WRAPPED(name) gompd_wrapped_##name
extern __typeof (GOMP_teams4) GOMPD_WRAPPED (GOMP_teams4);

#endif /* GOMPD_ON_DEVICE */

#else /* !LIBGOMP_OMPD */

#define GOMPD_DEVICE_WAIT(kind, device) ((void) 0)
#define GOMPD_LAUNCH(device, fn) ((void) 0)
#define GOMPD_GCN_ARGUMENTS(kernargs) ((void) 0)
#define GOMPD_WRAPPED(name) name
#define gompd_run_func(device) (device)->run_func
#define gompd_async_run_func(device) (device)->async_run_func
#define gompd_launch_end() ((void) 0)
#define gompd_fall_back(device) ((void) 0)
#define gompd_load_image(tgt, function_count, variable_count) ((void) 0)
#define gompd_load_plugin(device, plugin) ((void) 0)
#define gompd_identify_device(device) ((void) 0)
#define gompd_nvptx_begin(count, fn, arguments) ((void) 0)
#define gompd_gcn_begin(count) ((void) 0)
#define gompd_block_end() ((void) 0)

#endif /* LIBGOMP_OMPD */
#endif /* OMPD_OFFLOAD_H */
