/* A snapshot's devices, and the target regions that are under way.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/records/device-rows.h"
#include "read/records/mapping-rows.h"

static ompd_device_t
kind_of (const gompd_space_t *space, uint64_t type)
{
  if (type == CONSTANT (space, OFFLOAD_TARGET_TYPE_NVIDIA_PTX))
    return OMPD_DEVICE_KIND_CUDA;
  if (type == CONSTANT (space, OFFLOAD_TARGET_TYPE_GCN))
    return GOMPD_DEVICE_KIND_AMDGCN;
  return 0;
}

/* Fill in *ROW for device NUMBER among the DEVICES of the host SPACE, and give
   the root of its mappings in *ROOT.  */

ompd_rc_t
gompd_read_device (gompd_space_t *space, ompd_addr_t devices, int64_t number,
		   gompd_device_row_t *row, ompd_addr_t *root)
{
  struct gompd_struct copy;
  CHECK_RET (GET_STRUCT (space,
			 devices + number * SIZE (space, gomp_device_descr),
			 gomp_device_descr, &copy));
  uint64_t state = FIELD (&copy, gomp_device_descr, state);
  if (state == CONSTANT (space, GOMP_DEVICE_INITIALIZED))
    row->state = gompd_device_initialized;
  else if (state == CONSTANT (space, GOMP_DEVICE_FINALIZED))
    row->state = gompd_device_finalized;
  else
    CHECK_SOUND (state == CONSTANT (space, GOMP_DEVICE_UNINITIALIZED));

  row->kind = kind_of (space, FIELD (&copy, gomp_device_descr, type));
  row->ordinal = SIGNED_FIELD (&copy, gomp_device_descr, target_id);
  if (row->state == gompd_device_initialized)
    row->id = row->kind == GOMPD_DEVICE_KIND_AMDGCN
		  ? (uint64_t) row->ordinal
		  : FIELD (&copy, gomp_device_descr, id);
  if (FIELD (&copy, gomp_device_descr, capabilities)
      & CONSTANT (space, GOMP_OFFLOAD_CAP_SHARED_MEM))
    row->flags |= GOMPD_DEVICE_SHARED_MEMORY;

  /* A futex and glibc's mutex both begin with an int that is 0 when free.  */
  if (gompd_decode (space,
		    copy.bytes + OFFSET (space, gomp_device_descr, lock),
		    sizeof (int32_t)))
    row->flags |= GOMPD_DEVICE_BUSY;
  *root = FIELD (&copy, gomp_device_descr, root);
  return ompd_rc_ok;
}

static ompd_rc_t
add_device (gompd_snapshot_t *snapshot, int64_t number, bool with_mappings)
{
  gompd_device_row_t row = { .ordinal = GOMPD_NONE };
  ompd_addr_t root = 0;
  CHECK_ROW (row.status, gompd_read_device (snapshot->base.space,
					    RUNTIME (snapshot, devices),
					    number, &row, &root));

  /* A finalized device keeps its tree, and has lost the memory.  */
  ompd_rc_t damage = row.status;
  if (with_mappings && row.state != gompd_device_finalized)
    CHECK_ROW (damage, gompd_add_mappings (snapshot, number, root));
  if (with_mappings && damage != ompd_rc_ok)
    row.flags |= GOMPD_DEVICE_MAPPINGS_MISSING;
  return APPEND (snapshot->devices, row);
}

/* Give in *NUMBER the device whose gomp_device_descr is at ADDRESS.  */

static ompd_rc_t
find_device (const gompd_snapshot_t *snapshot, ompd_addr_t address,
	     int64_t *number)
{
  uint64_t size = SIZE (snapshot->base.space, gomp_device_descr);
  uint64_t offset = address - RUNTIME (snapshot, devices);
  CHECK_SOUND (offset % size == 0 && offset / size < snapshot->devices.count);
  *number = offset / size;
  return ompd_rc_ok;
}

static const gompd_target_row_t blank_target = { .device = GOMPD_NONE,
						 .thread = GOMPD_NONE,
						 .task = GOMPD_NONE,
						 .region = GOMPD_NONE };

static ompd_rc_t
add_target (gompd_snapshot_t *snapshot, const gompd_target_row_t *row,
	    ompd_addr_t arguments)
{
  CHECK_RET (APPEND (snapshot->records->arguments, arguments));
  return APPEND (snapshot->targets, *row);
}

/* Fill in *ROW and *ARGUMENTS from WAIT, a thread's newest activity.  */

static ompd_rc_t
describe_wait (gompd_snapshot_t *snapshot, struct gompd_spot wait,
	       gompd_target_row_t *row, ompd_addr_t *arguments)
{
  const struct gompd_activity *activity = gompd_at (wait);
  bool updates = activity->kind == GOMPD_TARGET_UPDATE;
  row->state = updates ? gompd_target_updating : gompd_target_mapping;
  CHECK_RET (find_device (snapshot, activity->object, &row->device));
  if (activity->kind == GOMPD_TARGET_RUN && activity->detail == 0)
    row->state = gompd_target_opening;
  if (activity->kind == GOMPD_TARGET_MAP
      && gompd_is (gompd_below (wait), GOMPD_TARGET_RUN))
    activity = gompd_at (gompd_below (wait));

  row->function = activity->detail;
  if (row->function == 0 || activity->number == GOMPD_LAUNCH_BEFORE)
    return ompd_rc_ok;
  if (activity->number == GOMPD_LAUNCH_AFTER)
    {
      row->state = gompd_target_unmapping;
      return ompd_rc_ok;
    }
  CHECK_SOUND (activity->number == GOMPD_LAUNCH_RUNNING);
  row->state = gompd_target_running;
  return GET_VALUE (snapshot->base.space, activity->address, gompd_launch,
		    arguments, arguments);
}

static ompd_rc_t
add_wait (gompd_snapshot_t *snapshot, int64_t thread)
{
  /* A target data construct on the host maps nothing, for no device.  */
  struct gompd_spot wait = gompd_top_of (snapshot, thread);
  if (gompd_at (wait)->object == 0)
    return ompd_rc_ok;

  gompd_target_row_t row = blank_target;
  ompd_addr_t arguments = 0;
  row.thread = thread;
  row.task = snapshot->threads.at[thread].task;
  CHECK_ROW (row.status, describe_wait (snapshot, wait, &row, &arguments));
  return add_target (snapshot, &row, arguments);
}

/* Likewise for the target TASK, which has been handed to a device.  */

static ompd_rc_t
describe_task (gompd_snapshot_t *snapshot, ompd_addr_t task,
	       gompd_target_row_t *row, ompd_addr_t *arguments)
{
  gompd_space_t *space = snapshot->base.space;
  ompd_addr_t target, device, mapped;
  CHECK_RET (GET_VALUE (space, task, gomp_task, fn_data, &target));
  CHECK_RET (GET_VALUE (space, target, gomp_target_task, devicep, &device));
  CHECK_RET (find_device (snapshot, device, &row->device));
  CHECK_RET (GET_VALUE (space, target, gomp_target_task, tgt, &mapped));
  if (mapped != 0)
    return GET_VALUE (space, mapped, target_mem_desc, tgt_start, arguments);
  *arguments = target + OFFSET (space, gomp_target_task, hostaddrs);
  return ompd_rc_ok;
}

static ompd_rc_t
add_offloaded (gompd_snapshot_t *snapshot, int64_t task)
{
  gompd_target_row_t row = blank_target;
  ompd_addr_t arguments = 0;
  row.state = gompd_target_running;
  row.task = task;
  row.function = snapshot->tasks.at[task].function;
  CHECK_ROW (row.status,
	     describe_task (snapshot, snapshot->tasks.at[task].address, &row,
			    &arguments));
  return add_target (snapshot, &row, arguments);
}

/* Say in *ROW why the target REGION runs on the host.  */

static ompd_rc_t
describe_fallback (gompd_snapshot_t *snapshot, struct gompd_spot region,
		   gompd_target_row_t *row)
{
  gompd_space_t *space = snapshot->base.space;
  uint64_t number = gompd_at (region)->number, policy;
  CHECK_SOUND (number <= snapshot->devices.count);
  CHECK_RET (GET_VARIABLE (space, gomp_target_offload_var, &policy));
  row->device = (int64_t) number - 1;
  if (number != 0)
    row->fallback = gompd_fallback_no_code;
  else if (policy == CONSTANT (space, GOMP_TARGET_OFFLOAD_DISABLED))
    row->fallback = gompd_fallback_disabled;
  else if (RUNTIME (snapshot, devices_known)
	   && RUNTIME (snapshot, device_count) == 0)
    row->fallback = gompd_fallback_no_device;
  else
    row->fallback = gompd_fallback_not_chosen;
  return ompd_rc_ok;
}

static ompd_rc_t
add_fallback (gompd_snapshot_t *snapshot, int64_t index)
{
  const gompd_region_row_t *region = &snapshot->regions.at[index];
  struct gompd_spot spot = snapshot->records->regions.at[index].spot;
  if (gompd_at (spot)->phase == GOMPD_STARTING)
    return ompd_rc_ok;

  gompd_target_row_t row = blank_target;
  row.state = gompd_target_on_host;
  row.function = region->function;
  row.thread = region->thread;
  row.task = region->encountering_task;
  row.region = index;
  CHECK_ROW (row.status, describe_fallback (snapshot, spot, &row));
  return add_target (snapshot, &row, 0);
}

/* Add the devices, WITH_MAPPINGS or without, and what they are doing for the
   threads and tasks of SNAPSHOT.  */

ompd_rc_t
gompd_read_devices (gompd_snapshot_t *snapshot, bool with_mappings)
{
  /* An absurd count leaves one row, to say that the table is damaged.  */
  uint64_t count = RUNTIME (snapshot, devices_known)
		       ? RUNTIME (snapshot, device_count)
		       : 0;
  if (count > GOMPD_MAX_DEVICES)
    CHECK_RET (APPEND (snapshot->devices,
		       { .status = ompd_rc_error, .ordinal = GOMPD_NONE }));
  else
    for (uint64_t i = 0; i < count; i++)
      CHECK_RET (add_device (snapshot, i, with_mappings));

  for (size_t i = 0; i < snapshot->threads.count; i++)
    if (snapshot->threads.at[i].status == ompd_rc_ok
	&& snapshot->threads.at[i].wait == gompd_wait_target)
      CHECK_RET (add_wait (snapshot, i));
  for (size_t i = 0; i < snapshot->tasks.count; i++)
    if (snapshot->tasks.at[i].state == gompd_task_offloaded)
      CHECK_RET (add_offloaded (snapshot, i));
  for (size_t i = 0; i < snapshot->regions.count; i++)
    if (snapshot->regions.at[i].generator == ompd_generator_target)
      CHECK_RET (add_fallback (snapshot, i));
  return ompd_rc_ok;
}
