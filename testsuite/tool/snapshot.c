/* Snapshots, from the interface beyond OMPD.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "snapshot.h"
#include "report.h"
#include <elf.h>

#define LINK(from, field, to)                                      \
  {                                                                \
    gompd_table_##from##s, offsetof (gompd_##from##_row_t, field), \
	gompd_table_##to##s, #from "." #field                      \
  }

/* The fields that hold an index into a fixed table.  */
static const struct link
{
  gompd_table_t from;
  size_t offset;
  gompd_table_t to;
  const char *name;
} links[] = {
  LINK (thread, lock, lock),	      LINK (thread, task, task),
  LINK (thread, region, region),      LINK (region, enclosing, region),
  LINK (region, thread, thread),      LINK (region, encountering_task, task),
  LINK (region, first_task, task),    LINK (task, region, region),
  LINK (task, thread, thread),	      LINK (task, generating_task, task),
  LINK (task, scheduling_task, task), LINK (task, loop, loop),
  LINK (loop, region, region),	      LINK (lock, owner, thread),
  LINK (depend, task, task),	      LINK (ordering, before, task),
  LINK (ordering, after, task),	      LINK (finding, region, region),
  LINK (target, device, device),      LINK (target, thread, thread),
  LINK (target, task, task),	      LINK (target, region, region),
  LINK (mapping, device, device),
};

static const gompd_table_t node_tables[] = {
  [gompd_node_thread] = gompd_table_threads,
  [gompd_node_task] = gompd_table_tasks,
  [gompd_node_lock] = gompd_table_locks,
  [gompd_node_barrier] = gompd_table_regions,
  [gompd_node_event] = gompd_table_tasks,
};

struct table
{
  const void *rows;
  ompd_size_t count, stride;
};

ompd_rc_t
take_snapshot (space_t *space, const target_t *target,
	       gompd_snapshot_t **snapshot)
{
  gompd_request_t request
      = { .size = sizeof request,
	  .flags = GOMPD_REQUEST_FINDINGS | GOMPD_REQUEST_MAPPINGS,
	  .runtime_count = 1,
	  .thread_count = target->thread_count,
	  .threads = target->threads,
	  .machine = EM_X86_64 };
  return gompd_take_snapshot (space, &request, snapshot);
}

static struct table
get_table (gompd_snapshot_t *snapshot, gompd_table_t which)
{
  struct table table;
  require (gompd_get_table (snapshot, which, &table.rows, &table.count,
			    &table.stride)
	       == ompd_rc_ok,
	   "gompd_get_table");
  return table;
}

size_t
row_count (gompd_snapshot_t *snapshot, gompd_table_t which)
{
  return get_table (snapshot, which).count;
}

const void *
get_row (gompd_snapshot_t *snapshot, gompd_table_t which, size_t index)
{
  struct table table = get_table (snapshot, which);
  return index < table.count ? (const char *) table.rows + index * table.stride
			     : NULL;
}

static void
check_link (gompd_snapshot_t *snapshot, const struct link *link)
{
  const char *row;
  for (size_t i = 0; (row = get_row (snapshot, link->from, i)); i++)
    {
      int64_t index = *(const int64_t *) (row + link->offset);
      expect (index == GOMPD_NONE || get_row (snapshot, link->to, index),
	      "%s is %" PRId64 " in row %zu", link->name, index, i);
    }
}

static void
check_node (gompd_snapshot_t *snapshot, uint64_t node, int64_t index)
{
  expect (node < COUNT (node_tables)
	      && get_row (snapshot, node_tables[node], index),
	  "there is no node %" PRIu64 ":%" PRId64, node, index);
}

static void
check_range (gompd_snapshot_t *snapshot, gompd_table_t which, int64_t first,
	     int64_t count)
{
  expect (count <= 0 || first == GOMPD_NONE
	      || get_row (snapshot, which, first + count - 1),
	  "table %d has no %" PRId64 " rows from %" PRId64, which, count,
	  first);
}

static uint64_t
checksum (gompd_snapshot_t *snapshot)
{
  uint64_t sum = 0;
  for (gompd_table_t which = 0; which <= gompd_table_mappings; which++)
    {
      struct table table = get_table (snapshot, which);
      const uint64_t *words = table.rows;
      for (size_t i = 0; i < table.count * table.stride / sizeof *words; i++)
	sum = sum * 1000003 + words[i];
    }
  return sum;
}

uint64_t
check_snapshot (gompd_snapshot_t *snapshot)
{
  for (size_t i = 0; i < COUNT (links); i++)
    check_link (snapshot, &links[i]);

  const gompd_region_row_t *region;
  for (int i = 0; (region = get_row (snapshot, gompd_table_regions, i)); i++)
    {
      expect (region->enclosing < i, "region %d precedes its outer one", i);
      check_range (snapshot, gompd_table_tasks, region->first_task,
		   region->size);
    }
  const gompd_edge_row_t *edge;
  for (size_t i = 0; (edge = get_row (snapshot, gompd_table_edges, i)); i++)
    {
      check_node (snapshot, edge->from_node, edge->from);
      check_node (snapshot, edge->to_node, edge->to);
    }
  const gompd_part_row_t *part;
  for (size_t i = 0; (part = get_row (snapshot, gompd_table_parts, i)); i++)
    check_node (snapshot, part->node, part->index);
  const gompd_finding_row_t *finding;
  for (size_t i = 0; (finding = get_row (snapshot, gompd_table_findings, i));
       i++)
    check_range (snapshot, gompd_table_parts, finding->first_part,
		 finding->part_count);
  return checksum (snapshot);
}

const gompd_finding_row_t *
stuck_finding (gompd_snapshot_t *snapshot)
{
  const gompd_finding_row_t *finding;
  for (size_t i = 0; (finding = get_row (snapshot, gompd_table_findings, i));
       i++)
    if (finding->stuck)
      break;
  return finding;
}
