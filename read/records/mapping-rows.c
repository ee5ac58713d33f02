/* What is mapped to a device: a walk over the runtime's splay tree.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/records/mapping-rows.h"

struct walk
{
  gompd_snapshot_t *snapshot;
  int64_t device;
  /* The nodes whose left subtrees are being walked.  */
  VECTOR (ompd_addr_t) path;
  /* The nodes met so far, so that a circle shows.  */
  struct gompd_map seen;
};

/* The special counts are small negative numbers, in any word size.  */
#define SPECIAL(space, name) \
  gompd_signed (CONSTANT (space, name), sizeof (uint32_t))

/* Give in *ROW the reference count of NODE.  */

static ompd_rc_t
count_references (gompd_space_t *space, const struct gompd_struct *node,
		  gompd_mapping_row_t *row)
{
  int64_t count = SIGNED_FIELD (node, splay_tree_node_s, refcount);
  int64_t member = SPECIAL (space, REFCOUNT_STRUCTELEM);
  if ((count & member) == member)
    {
      /* The first member has the count, and the others point to that.  */
      uint64_t shared = FIELD (node, splay_tree_node_s, member_refcount);
      if (!(count & CONSTANT (space, REFCOUNT_STRUCTELEM_FLAG_FIRST)))
	CHECK_RET (GET_POINTER (space, shared, 0, &shared));
      count = gompd_signed (shared, space->layout.pointer_size);
      row->flags |= GOMPD_MAPPING_MEMBER;
    }
  CHECK_SOUND (count >= SPECIAL (space, REFCOUNT_INFINITY));
  row->references = count < 0 ? GOMPD_NONE : count;
  return ompd_rc_ok;
}

/* Add NODE, read from ADDRESS, if it maps any of the program's data.  */

static ompd_rc_t
add_node (struct walk *walk, ompd_addr_t address,
	  const struct gompd_struct *node)
{
  gompd_space_t *space = walk->snapshot->base.space;
  if (SIGNED_FIELD (node, splay_tree_node_s, refcount)
      == SPECIAL (space, REFCOUNT_LINK))
    return ompd_rc_ok;

  struct gompd_struct block;
  CHECK_RET (GET_STRUCT (space, FIELD (node, splay_tree_node_s, tgt),
			 target_mem_desc, &block));
  ompd_addr_t start = FIELD (node, splay_tree_node_s, host_start);
  ompd_addr_t end = FIELD (node, splay_tree_node_s, host_end);
  CHECK_SOUND (start <= end);
  gompd_mapping_row_t row
      = { .device = walk->device,
	  .host_address = start,
	  .device_address = FIELD (&block, target_mem_desc, tgt_start)
			    + FIELD (node, splay_tree_node_s, tgt_offset),
	  .size = end - start };

  /* An image has its functions, its variables, and then libgomp's own.  */
  if (SIGNED_FIELD (&block, target_mem_desc, refcount)
      == SPECIAL (space, REFCOUNT_INFINITY))
    {
      uint64_t index = (address - FIELD (&block, target_mem_desc, array))
		       / SIZE (space, splay_tree_node_s);
      if (index - FIELD (&block, target_mem_desc, functions)
	  >= FIELD (&block, target_mem_desc, variables))
	return ompd_rc_ok;
      row.flags |= GOMPD_MAPPING_DECLARED;
    }
  CHECK_RET (count_references (space, node, &row));
  return APPEND (walk->snapshot->mappings, row);
}

/* A splay tree can be as deep as it is large, so this does not recurse.  */

static ompd_rc_t
walk_tree (struct walk *walk, ompd_addr_t address)
{
  gompd_space_t *space = walk->snapshot->base.space;
  while (address != 0 || walk->path.count > 0)
    if (address != 0)
      {
	CHECK_SOUND (gompd_map_get (&walk->seen, address) == GOMPD_NONE
		     && walk->seen.count < GOMPD_MAX_MAPPINGS);
	CHECK_RET (gompd_map_put (&walk->seen, address, 0));
	CHECK_RET (APPEND (walk->path, address));
	CHECK_RET (
	    GET_VALUE (space, address, splay_tree_node_s, left, &address));
      }
    else
      {
	struct gompd_struct node;
	address = walk->path.at[--walk->path.count];
	CHECK_RET (GET_STRUCT (space, address, splay_tree_node_s, &node));
	CHECK_RET (add_node (walk, address, &node));
	address = FIELD (&node, splay_tree_node_s, right);
      }
  return ompd_rc_ok;
}

/* Add the mappings of DEVICE, whose tree is at ROOT.  */

ompd_rc_t
gompd_add_mappings (gompd_snapshot_t *snapshot, int64_t device,
		    ompd_addr_t root)
{
  struct walk walk = { .snapshot = snapshot, .device = device };
  ompd_rc_t rc = walk_tree (&walk, root);
  gompd_free (walk.path.at);
  gompd_map_clear (&walk.seen);
  return rc;
}
