/* The functions, files and lines of a place in the code.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "look.h"
#include <dwarf.h>

/* Return PATH, or if that is UNIT's own file, the name that the compiler was
   given for it, as gdb does.  */

static const char *
as_given (Dwarf_Die *unit, const char *path)
{
  Dwarf_Attribute found;
  const char *given = dwarf_diename (unit);
  const char *directory
      = dwarf_formstring (dwarf_attr (unit, DW_AT_comp_dir, &found));
  size_t length = directory != NULL ? strlen (directory) : 0;
  bool is_own
      = (path != NULL && given != NULL && length > 0
	 && strncmp (path, directory, length) == 0 && path[length] == '/'
	 && strcmp (path + length + 1, given) == 0);
  return is_own ? given : path;
}

/* The rows of a line table that have one address, from FIRST to before END. */
struct rows
{
  Dwarf_Lines *table;
  size_t first, end;
  Dwarf_Addr address;
};

static Dwarf_Addr
address_of (Dwarf_Lines *table, size_t index)
{
  Dwarf_Addr address = 0;
  dwarf_lineaddr (dwarf_onesrcline (table, index), &address);
  return address;
}

static bool
has_flag (int (*get) (Dwarf_Line *, bool *), Dwarf_Lines *table, size_t index)
{
  bool flag = false;
  get (dwarf_onesrcline (table, index), &flag);
  return flag;
}

/* Find the ROWS that hold for ADDRESS, and its unit.  */

static bool
find_rows (struct look *look, uint64_t address, struct scopes *scopes,
	   struct rows *rows)
{
  size_t low = 0, high;
  if (!find_unit (look, address, scopes)
      || dwarf_getsrclines (&scopes->unit, &rows->table, &high) != 0)
    return false;
  while (low < high)
    {
      size_t middle = low + (high - low) / 2;
      if (address_of (rows->table, middle) <= address - scopes->bias)
	low = middle + 1;
      else
	high = middle;
    }
  rows->first = rows->end = low;
  rows->address = address_of (rows->table, low - 1);
  while (rows->first > 0
	 && address_of (rows->table, rows->first - 1) == rows->address
	 && !has_flag (dwarf_lineendsequence, rows->table, rows->first - 1))
    rows->first--;
  return rows->first < rows->end;
}

static void
add_line (struct look *look, Dwarf_Die *unit, Dwarf_Lines *table, size_t index)
{
  Dwarf_Line *line = dwarf_onesrcline (table, index);
  int number;
  if (dwarf_lineno (line, &number) == 0 && number > 0)
    ROW (look, NULL, as_given (unit, dwarf_linesrc (line, NULL, NULL)),
	 number);
}

/* At most one row: the file and the line of ADDRESS.  */

EXPORTED void
gompd_look_line (struct look *look, uint64_t address)
{
  struct scopes scopes;
  struct rows rows;
  if (!find_rows (look, address, &scopes, &rows))
    return;
  /* Of several lines, take the last that begins a statement.  */
  size_t chosen = rows.end - 1;
  for (size_t i = rows.first; i < rows.end; i++)
    if (has_flag (dwarf_linebeginstatement, rows.table, i))
      chosen = i;
  add_line (look, &scopes.unit, rows.table, chosen);
}

/* Likewise for the directive that was outlined as FUNCTION.  At -O2 several
   lines share the first address, and that one comes first.  */

EXPORTED void
gompd_look_directive (struct look *look, uint64_t function)
{
  struct scopes scopes;
  struct rows rows;
  if (find_rows (look, function, &scopes, &rows))
    add_line (look, &scopes.unit, rows.table, rows.first);
}

/* A row for each function inlined at ADDRESS, innermost first, with the file
   and the line of its call.  Then one for the function that holds them.  */

EXPORTED void
gompd_look_functions (struct look *look, uint64_t address)
{
  struct scopes scopes;
  find_scopes (look, address, &scopes);
  for (size_t i = scopes.count; i-- > 0;)
    {
      Dwarf_Die *function = &scopes.functions[i], unit;
      Dwarf_Files *files;
      uint64_t index, line = 0;
      const char *file = NULL;
      if (die_number (function, DW_AT_call_line, &line)
	  && die_number (function, DW_AT_call_file, &index)
	  && dwarf_getsrcfiles (dwarf_diecu (function, &unit, NULL, NULL),
				&files, NULL)
		 == 0)
	file = as_given (&unit, dwarf_filesrc (files, index, NULL, NULL));
      char *name = declared_name (function);
      ROW (look, name, file, line);
      free (name);
    }
}
