/* The frames of a stopped thread on x86-64, as libdw unwinds them.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef FRAMES_H
#define FRAMES_H

#include "recording.h"
#include <sys/types.h>

/* Give THREAD of the process PID, which has its registers and is read through
   TARGET, its frames.  They are kept in STATE.  */
void fetch_frames (pid_t pid, target_t *target, gompd_native_thread_t *thread,
		   struct thread_state *state);

#endif /* FRAMES_H */
