/* What the runtime's structures tell of the region or the task at a spot.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_CONSTRUCTS_H
#define GOMPD_CONSTRUCTS_H

#include "read/records/model.h"

/* A REGION is a spot in its primary thread.  */
extern ompd_addr_t gompd_team_of (const gompd_space_t *, struct gompd_spot);
extern uint32_t gompd_team_size (struct gompd_spot region);
extern ompd_team_generator_t gompd_generator (struct gompd_spot region);
extern ompd_rc_t gompd_get_levels (gompd_space_t *, struct gompd_spot region,
				   uint64_t *level, uint64_t *active_level);
extern ompd_rc_t gompd_find_member (gompd_space_t *, struct gompd_spot region,
				    uint32_t thread_num,
				    struct gompd_spot *task);
extern uint32_t gompd_thread_num (struct gompd_spot task);
extern ompd_addr_t gompd_implicit_task (const gompd_space_t *,
					ompd_addr_t team, uint32_t thread_num);
extern ompd_addr_t gompd_thr_of (struct gompd_spot task);
extern ompd_addr_t gompd_team_state_of (const gompd_space_t *,
					struct gompd_spot task);
extern ompd_rc_t gompd_task_address (gompd_space_t *, struct gompd_spot task,
				     ompd_addr_t *address);
extern ompd_rc_t gompd_get_icvs (gompd_space_t *, struct gompd_spot task,
				 struct gompd_struct *);
extern ompd_rc_t gompd_target_function (gompd_space_t *, ompd_addr_t task,
					ompd_addr_t *function);
extern ompd_rc_t gompd_awaits_event (gompd_space_t *,
				     const struct gompd_struct *task, bool *);
extern void gompd_task_frames (struct gompd_spot task, ompd_frame_info_t *exit,
			       ompd_frame_info_t *enter);
extern ompd_rc_t gompd_find_parent (gompd_space_t *, struct gompd_spot task,
				    struct gompd_spot *parent);
extern int gompd_schedule_kind (const gompd_space_t *, uint64_t schedule);

#endif /* GOMPD_CONSTRUCTS_H */
