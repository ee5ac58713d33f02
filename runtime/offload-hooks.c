/* What the host's runtime records of devices, and of the regions on them.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "libgomp.h"

#ifdef LIBGOMP_OMPD

#include <dlfcn.h>

/* DEVICE is being filled in from PLUGIN, which need not know of OMPD.  */

void
gompd_load_plugin (struct gomp_device_descr *device, void *plugin)
{
  device->ompd.id = 0;
  device->ompd.get_id
      = (uint64_t (*) (int)) dlsym (plugin, "GOMP_OFFLOAD_ompd_device_id");

  /* The program must not find our failure in dlerror.  */
  if (device->ompd.get_id == NULL)
    dlerror ();
}

/* The plugin has initialized DEVICE: learn what a debugger calls it.  */

void
gompd_identify_device (struct gomp_device_descr *device)
{
  if (device->ompd.get_id != NULL)
    device->ompd.id = device->ompd.get_id (device->target_id);
}

/* Let the thread's GOMPD_LAUNCH go on to STAGE.  */

static void
set_stage (enum gompd_launch_stage stage)
{
  gompd_order ();
  gompd_self ()->link.top->number = stage;
  gompd_order ();
  gompd_stamp (gompd_self ());
}

/* Its region is about to run on ARGUMENTS.  Return the device.  */

static const struct gomp_device_descr *
begin_launch (const void *arguments)
{
  struct gompd_launch *launch
      = (struct gompd_launch *) gompd_self ()->link.top;
  launch->arguments = arguments;
  set_stage (GOMPD_LAUNCH_RUNNING);
  gompd_pass (target_begin);
  return (const struct gomp_device_descr *) launch->activity.object;
}

void
gompd_launch_end (void)
{
  set_stage (GOMPD_LAUNCH_AFTER);
  gompd_pass (target_end);
}

/* These stand in for the plugin's functions.  */

void
gompd_run (int target_id, void *fn, void *arguments, void **args)
{
  begin_launch (arguments)->run_func (target_id, fn, arguments, args);
  gompd_launch_end ();
}

void
gompd_async_run (int target_id, void *fn, void *arguments, void **args,
		 void *task)
{
  begin_launch (arguments)->async_run_func (target_id, fn, arguments, args,
					    task);
}

#endif /* LIBGOMP_OMPD */
