/* Solving the wait-for graph.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_SOLVE_H
#define GOMPD_SOLVE_H

#include "analysis/graph.h"

extern ompd_rc_t gompd_build_graph (gompd_snapshot_t *, struct gompd_graph *);
extern ompd_rc_t gompd_find_live (struct gompd_graph *);
extern void gompd_free_graph (struct gompd_graph *);

#endif /* GOMPD_SOLVE_H */
