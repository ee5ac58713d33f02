/* What a thread is doing, and what it waits for.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_STATE_H
#define GOMPD_STATE_H

#include "read/records/model.h"

struct gompd_state
{
  ompt_state_t state;
  gompd_wait_t wait;
  ompd_wait_id_t id;
  /* In a wait for tasks or an event: it has not been woken yet.  */
  bool asleep;
};

extern ompd_rc_t gompd_get_state (gompd_space_t *, struct gompd_thread *,
				  struct gompd_state *);

#endif /* GOMPD_STATE_H */
