/* Naming a part of a variable as the source would: "accounts[3].lock".
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "look.h"
#include <dwarf.h>
#include <inttypes.h>
#include <stdio.h>

#define MAX_DEPTH 64
#define MAX_RANK 15

static bool descend (FILE *, Dwarf_Die *owner, uint64_t offset, int depth);

/* Set *TYPE to that of OWNER, and tell whether that is a lock of OpenMP's.  */

static bool
has_lock_type (Dwarf_Die *owner, Dwarf_Die *type)
{
  *type = *owner;
  for (int i = 0; i < MAX_DEPTH && die_link (type, DW_AT_type, type); i++)
    {
      int tag = dwarf_tag (type);
      const char *name = dwarf_diename (type) ?: "";
      if (!strcmp (name, "omp_lock_t") || !strcmp (name, "omp_nest_lock_t"))
	return true;
      if (tag != DW_TAG_typedef && tag != DW_TAG_const_type
	  && tag != DW_TAG_volatile_type)
	break;
    }
  return false;
}

static uint64_t
size_of (Dwarf_Die *owner)
{
  Dwarf_Die type;
  Dwarf_Word size;
  return (die_link (owner, DW_AT_type, &type)
		  && dwarf_aggregate_size (&type, &size) == 0
	      ? size
	      : 0);
}

static bool
into_member (FILE *path, Dwarf_Die *type, uint64_t offset, int depth)
{
  FOR_CHILDREN (member, type)
    {
      uint64_t start = 0;
      bool is_base = dwarf_tag (&member) == DW_TAG_inheritance;
      if ((!is_base && dwarf_tag (&member) != DW_TAG_member)
	  || (dwarf_tag (type) != DW_TAG_union_type
	      && !die_number (&member, DW_AT_data_member_location, &start))
	  || offset - start >= size_of (&member))
	continue;
      /* That is all there is to a std::array.  */
      const char *name = is_base ? NULL : dwarf_diename (&member);
      if (name != NULL && strcmp (name, "_M_elems") != 0)
	fprintf (path, "%c%s", is_fortran (type) ? '%' : '.', name);
      return descend (path, &member, offset - start, depth);
    }
  return false;
}

static bool
into_element (FILE *path, Dwarf_Die *type, uint64_t offset, int depth)
{
  bool is_by_column = is_fortran (type);
  uint64_t size = size_of (type), counts[MAX_RANK];
  int64_t indices[MAX_RANK];
  int rank = 0;
  FOR_CHILDREN (range, type)
    {
      Dwarf_Attribute bound;
      Dwarf_Sword low = is_by_column;
      uint64_t high;
      if (rank == MAX_RANK
	  || (dwarf_attr (&range, DW_AT_lower_bound, &bound)
	      && dwarf_formsdata (&bound, &low) != 0))
	return false;
      if (die_number (&range, DW_AT_upper_bound, &high))
	counts[rank] = high - low + 1;
      else if (!die_number (&range, DW_AT_count, &counts[rank]))
	return false;
      indices[rank++] = low;
    }
  if (size == 0 || rank == 0)
    return false;

  uint64_t rest = offset / size;
  for (int i = 0; i < rank; i++)
    {
      int fastest = is_by_column ? i : rank - 1 - i;
      if (counts[fastest] == 0)
	return false;
      indices[fastest] += rest % counts[fastest];
      rest /= counts[fastest];
    }
  for (int i = 0; i < rank; i++)
    fprintf (path, is_by_column ? "%c%" PRId64 : "%c%" PRId64 "]",
	     !is_by_column ? '['
	     : i == 0	   ? '('
			   : ',',
	     indices[i]);
  fputs (is_by_column ? ")" : "", path);
  return descend (path, type, offset % size, depth);
}

/* Add to PATH the way to the innermost part that starts at OFFSET in the type
   of OWNER.  Tell whether there is one.  */

static bool
descend (FILE *path, Dwarf_Die *owner, uint64_t offset, int depth)
{
  Dwarf_Die type;
  if (has_lock_type (owner, &type))
    return offset == 0;
  if (depth == MAX_DEPTH || dwarf_hasattr (&type, DW_AT_data_location))
    return false;
  switch (dwarf_tag (&type))
    {
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
      return into_member (path, &type, offset, depth + 1);
    case DW_TAG_array_type:
      return into_element (path, &type, offset, depth + 1);
    default:
      return offset == 0;
    }
}

/* Add a row if OFFSET is in VARIABLE: its name, and the way into it.  */

static void
add_part (struct look *look, Dwarf_Die *variable, uint64_t offset)
{
  if (offset >= size_of (variable))
    return;
  size_t length;
  char *way, *name = declared_name (variable);
  FILE *path = needed (open_memstream (&way, &length));
  bool is_found = descend (path, variable, offset, 0);
  /* The compiler's own, such as .omp_data_o, have a dot.  */
  if (fclose (path) == 0 && is_found && *name != '\0' && !strchr (name, '.'))
    ROW (look, name, way, 0);
  free (way);
  free (name);
}

/* A row for the static variable that holds ADDRESS, if any.  */

EXPORTED void
gompd_look_static (struct look *look, uint64_t address)
{
  struct module *module = COVERING (look->modules, address);
  uint64_t start, size;
  Dwarf_Die variable;
  if (module != NULL && symbol_at (module, address, &start, &size)
      && find_variable (module, start, &variable))
    add_part (look, &variable, address - start);
}

static void
add_locals (struct place *place, Dwarf_Die *scope, uint64_t address, int depth)
{
  FOR_CHILDREN (die, scope)
    {
      int tag = dwarf_tag (&die);
      Dwarf_Op *op;
      uint64_t start;
      if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
	{
	  if (operations (place, &die, DW_AT_location, &op) == 1
	      && first_value (place, op, &start))
	    add_part (place->look, &die, address - start);
	}
      else if (tag != DW_TAG_subprogram && depth < MAX_INLINED
	       && dwarf_haspc (&die,
			       place->frame->address - place->scopes.bias)
		      > 0)
	add_locals (place, &die, address, depth + 1);
    }
}

/* Likewise for the variables that lie in frame INDEX of THREAD.  */

EXPORTED void
gompd_look_local (struct look *look, uint64_t thread, uint64_t index,
		  uint64_t address)
{
  struct place place;
  if (find_place (look, thread, index, &place))
    add_locals (&place, place.scopes.functions, address, 0);
}
