/* The address spaces of devices, and the ids of their threads.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_DEVICE_H
#define GOMPD_DEVICE_H

#include "ompd-helper.h"

extern void gompd_close_devices (gompd_space_t *);
extern ompd_rc_t gompd_get_device_thread (gompd_space_t *, ompd_thread_id_t,
					  ompd_size_t, const void *,
					  ompd_thread_handle_t **);
extern ompd_rc_t gompd_get_device_thread_id (ompd_thread_handle_t *,
					     ompd_thread_id_t, ompd_size_t,
					     void *);

#endif /* GOMPD_DEVICE_H */
