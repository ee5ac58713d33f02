/* The way back from a target region on a device to the host.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_LAUNCH_H
#define GOMPD_LAUNCH_H

#include "ompd-helper.h"

extern ompd_rc_t gompd_refer_to_host (gompd_space_t *,
				      const struct gompd_thread *,
				      enum gompd_handle_kind, void *handle);

#endif /* GOMPD_LAUNCH_H */
