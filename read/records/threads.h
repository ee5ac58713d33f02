/* Finding the runtime's threads.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_THREADS_H
#define GOMPD_THREADS_H

#include "read/records/model.h"

extern ompd_rc_t gompd_new_registry (gompd_space_t *);
extern void gompd_free_registry (gompd_space_t *);
extern ompd_rc_t gompd_find_thread (gompd_space_t *, enum gompd_key, uint64_t,
				    struct gompd_thread **);
extern ompd_rc_t gompd_find_primary (gompd_space_t *, ompd_addr_t,
				     struct gompd_thread **);
extern ompd_rc_t gompd_member_release (gompd_space_t *, ompd_addr_t team,
				       uint64_t number, ompd_addr_t *release);
extern ompd_rc_t gompd_member_thr (gompd_space_t *, ompd_addr_t team,
				   uint64_t number, ompd_addr_t *thr);
extern ompd_rc_t gompd_index_block (gompd_space_t *, ompd_addr_t first);
extern ompd_rc_t gompd_list_threads (gompd_space_t *,
				     struct gompd_thread *const **, size_t *);

#endif /* GOMPD_THREADS_H */
