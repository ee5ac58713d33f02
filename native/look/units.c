/* Finding the entry of a function or a variable in the debug information.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* An outlined function is nested in its parent, whose range does not hold it,
   so libdw's own search passes it by.  Each unit is indexed on first use.  */

#include "look.h"
#include <dwarf.h>
#include <search.h>

#define MAX_NESTING 64

struct indexed
{
  uint64_t start, end;
  Dwarf_Die die;
};

struct unit
{
  const void *key;
  LIST (struct indexed) functions, variables;
};

static void
add_to_index (struct unit *unit, Dwarf_Die *parent, int depth)
{
  FOR_CHILDREN (die, parent)
    {
      int tag = dwarf_tag (&die);
      Dwarf_Addr base, start, end;
      Dwarf_Attribute location;
      Dwarf_Op *ops;
      size_t count;
      if (tag == DW_TAG_subprogram)
	for (ptrdiff_t at = 0;
	     (at = dwarf_ranges (&die, at, &base, &start, &end)) > 0;)
	  {
	    /* The linker moves to 0 what it has discarded.  */
	    if (start != 0)
	      *APPEND (unit->functions) = (struct indexed){ start, end, die };
	  }
      else if (tag == DW_TAG_variable
	       && dwarf_attr (&die, DW_AT_location, &location)
	       && dwarf_getlocation (&location, &ops, &count) == 0
	       && count == 1 && ops->atom == DW_OP_addr)
	*APPEND (unit->variables) = (struct indexed){ ops->number, 0, die };
      if (depth < MAX_NESTING && tag != DW_TAG_enumeration_type)
	add_to_index (unit, &die, depth + 1);
    }
}

static int
compare_units (const void *one, const void *other)
{
  const struct unit *left = one, *right = other;
  return left->key < right->key ? -1 : left->key > right->key;
}

static const struct unit *
indexed (struct module *module, Dwarf_Die *die)
{
  struct unit wanted = { .key = die->addr };
  struct unit **found = tfind (&wanted, &module->units, compare_units);
  if (found != NULL)
    return *found;
  struct unit *unit = needed (malloc (sizeof *unit));
  *unit = wanted;
  /* With -gsplit-dwarf, the entries are in a file of their own.  */
  Dwarf_Die split = { 0 };
  uint8_t type = 0;
  dwarf_cu_info (die->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
  add_to_index (unit, type == DW_UT_skeleton && split.addr ? &split : die, 0);
  needed (tsearch (unit, &module->units, compare_units));
  return unit;
}

/* Set the unit and the bias of SCOPES for the code at ADDRESS.  */

bool
find_unit (struct look *look, uint64_t address, struct scopes *scopes)
{
  const struct module *module = COVERING (look->modules, address);
  Dwarf *dwarf
      = module ? dwfl_module_getdwarf (module->dw, &scopes->bias) : NULL;
  scopes->count = 0;
  if (dwarf == NULL)
    return false;
  if (dwarf_addrdie (dwarf, address - scopes->bias, &scopes->unit) != NULL)
    return true;
  /* clang makes no table of the units' ranges.  */
  for (Dwarf_CU *unit = NULL;
       dwarf_get_units (dwarf, unit, &unit, NULL, NULL, &scopes->unit, NULL)
       == 0;)
    if (dwarf_haspc (&scopes->unit, address - scopes->bias) > 0)
      return true;
  return false;
}

static void
add_inlined (struct scopes *scopes, Dwarf_Die *parent, uint64_t pc, int depth)
{
  FOR_CHILDREN (die, parent)
    {
      bool is_inlined = dwarf_tag (&die) == DW_TAG_inlined_subroutine;
      if ((is_inlined || dwarf_tag (&die) == DW_TAG_lexical_block)
	  && depth < MAX_INLINED && dwarf_haspc (&die, pc) > 0)
	{
	  if (is_inlined)
	    scopes->functions[scopes->count++] = die;
	  add_inlined (scopes, &die, pc, depth + 1);
	  return;
	}
    }
}

/* Set all of SCOPES for ADDRESS.  Tell whether it is in any function.  */

bool
find_scopes (struct look *look, uint64_t address, struct scopes *scopes)
{
  if (!find_unit (look, address, scopes))
    return false;
  uint64_t pc = address - scopes->bias;
  const struct unit *unit
      = indexed (COVERING (look->modules, address), &scopes->unit);
  FOR_EACH (function, unit->functions)
    if (function->start <= pc && pc < function->end)
      {
	scopes->functions[scopes->count++] = function->die;
	add_inlined (scopes, &function->die, pc, 1);
	return true;
      }
  return false;
}

/* Give in *FOUND the variable of MODULE that starts at ADDRESS.  */

bool
find_variable (struct module *module, uint64_t address, Dwarf_Die *found)
{
  Dwarf_Addr bias;
  Dwarf *dwarf = dwfl_module_getdwarf (module->dw, &bias);
  Dwarf_Die die;
  /* It is most likely in a unit that some frame is in.  */
  for (int is_thorough = 0; is_thorough < 2; is_thorough++)
    for (Dwarf_CU *each = NULL;
	 dwarf_get_units (dwarf, each, &each, NULL, NULL, &die, NULL) == 0;)
      if (die.addr != NULL
	  && (is_thorough
	      || tfind (&(struct unit){ .key = die.addr }, &module->units,
			compare_units)))
	{
	  const struct unit *unit = indexed (module, &die);
	  FOR_EACH (variable, unit->variables)
	    if (variable->start == address - bias)
	      {
		*found = variable->die;
		return true;
	      }
	}
  return false;
}
