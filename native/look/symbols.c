/* The linker's names for addresses, and its addresses for names.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "look.h"

/* Name the symbol that covers ADDRESS in MODULE, and give its START and SIZE.
 */

const char *
symbol_at (struct module *module, uint64_t address, uint64_t *start,
	   uint64_t *size)
{
  GElf_Off offset;
  GElf_Sym symbol;
  const char *name = dwfl_module_addrinfo (module->dw, address, &offset,
					   &symbol, NULL, NULL, NULL);
  /* Past a mere label there can be code whose symbol was stripped.  */
  if (name == NULL
      || (symbol.st_size == 0 && offset > 0
	  && GELF_ST_TYPE (symbol.st_info) != STT_FUNC))
    return NULL;
  *start = address - offset;
  *size = symbol.st_size;
  return name;
}

static Elf_Data *
versions_of (Elf *elf)
{
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn (elf, section));)
    if (gelf_getshdr (section, &header) && header.sh_type == SHT_GNU_versym)
      return elf_getdata (section, NULL);
  return NULL;
}

/* Search the symbol table in SECTION of ELF.  Most lack even the NAME.  */

static uint64_t
search_table (Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
	      const char *name)
{
  enum
  {
    OLD_VERSION = 0x8000
  };
  const Elf_Data *names
      = elf_getdata (elf_getscn (elf, header->sh_link), NULL);
  if (names == NULL || names->d_buf == NULL
      || !memmem (names->d_buf, names->d_size, name, strlen (name) + 1))
    return 0;
  Elf_Data *table = elf_getdata (section, NULL);
  Elf_Data *versions
      = header->sh_type == SHT_DYNSYM ? versions_of (elf) : NULL;
  GElf_Sym symbol;
  GElf_Versym version;
  for (int i = 0; gelf_getsym (table, i, &symbol) != NULL; i++)
    {
      const char *own = elf_strptr (elf, header->sh_link, symbol.st_name);
      if (symbol.st_shndx != SHN_UNDEF && own && strcmp (own, name) == 0
	  && !(gelf_getversym (versions, i, &version)
	       && version & OLD_VERSION))
	return symbol.st_value;
    }
  return 0;
}

/* This looks for a separate file with the symbols too.  */

static uint64_t
search_thoroughly (struct module *module, const char *name)
{
  for (int i = 0, count = dwfl_module_getsymtab (module->dw); i < count; i++)
    {
      GElf_Sym symbol;
      GElf_Addr address;
      const char *own = dwfl_module_getsym_info (module->dw, i, &symbol,
						 &address, NULL, NULL, NULL);
      if (own && symbol.st_shndx != SHN_UNDEF && strcmp (own, name) == 0)
	return address;
    }
  return 0;
}

/* Return the address at which MODULE defines NAME, or 0.  */

uint64_t
symbol_in (struct module *module, const char *name)
{
  /* To rebuild each library of a deleted installation would take too long.  */
  if (module->is_program
      || (module->state == IN_MEMORY
	  && (module->elf != NULL || strstr (basename (module->path), "omp"))))
    return search_thoroughly (module, name);
  GElf_Shdr header;
  uint64_t value = 0;
  for (Elf_Scn *section = NULL;
       value == 0 && (section = elf_nextscn (module->elf, section)) != NULL;)
    if (gelf_getshdr (section, &header) != NULL
	&& (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB))
      value = search_table (module->elf, section, &header, name);
  return value != 0 ? value + bias_of (module, module->elf) : 0;
}

/* Name the symbol whose address the loader puts at ADDRESS in MODULE.  */

const char *
slot_name (struct module *module, uint64_t address)
{
  Elf *elf = elf_of (module);
  uint64_t slot = address - bias_of (module, elf);
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn (elf, section));)
    if (gelf_getshdr (section, &header) != NULL && header.sh_type == SHT_RELA)
      {
	Elf_Data *entries = elf_getdata (section, NULL);
	Elf_Scn *table = elf_getscn (elf, header.sh_link);
	GElf_Rela entry;
	GElf_Sym symbol;
	for (int i = 0; gelf_getrela (entries, i, &entry) != NULL; i++)
	  if (entry.r_offset == slot && GELF_R_SYM (entry.r_info) != 0
	      && gelf_getsym (elf_getdata (table, NULL),
			      GELF_R_SYM (entry.r_info), &symbol)
	      && gelf_getshdr (table, &header))
	    return elf_strptr (elf, header.sh_link, symbol.st_name);
      }
  return NULL;
}

/* At most one row: the symbol that covers ADDRESS, and the offset into it.  */

EXPORTED void
gompd_look_symbol (struct look *look, uint64_t address)
{
  struct module *module = COVERING (look->modules, address);
  uint64_t start, size;
  const char *name
      = module ? symbol_at (module, address, &start, &size) : NULL;
  if (name != NULL)
    ROW (look, name, NULL, address - start);
}

/* A row with the address of each definition of NAME, or only of that in the
   runtime at ADDRESS.  */

EXPORTED void
gompd_look_definitions (struct look *look, const char *name, uint64_t address)
{
  struct module *only = COVERING (look->modules, address);
  FOR_EACH (module, look->modules)
    {
      address = only == NULL || module == only ? symbol_in (module, name) : 0;
      if (address == 0 && module == only)
	address = search_thoroughly (module, name);
      if (address != 0)
	ROW (look, NULL, NULL, address);
    }
}
