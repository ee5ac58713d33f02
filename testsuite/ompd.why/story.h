/* A snapshot in a few words, for a test to compare with what it expects.  "!"
   means stuck.  A thread is its number in each team from the outermost, as in
   1.0, or else serial, idle or foreign.  The caller frees each story.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef STORY_H
#define STORY_H

#include "snapshot.h"

/* Tell the findings, each like "lock-cycle! cause(0 1 lock lock) waiter(2)",
   with "; " between them.  */
char *tell_findings (gompd_snapshot_t *);

/* Tell the rows of the table called TABLE, sorted, with "; " between them.  */
char *tell_rows (gompd_snapshot_t *, const char *table);

#endif /* STORY_H */
