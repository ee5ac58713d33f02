/* The states and the ICVs that the library enumerates.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef CATALOG_H
#define CATALOG_H

#include "omp-tools.h"
#include <stdbool.h>

#define MAX_ICVS 128

struct icv
{
  ompd_icv_id_t id;
  ompd_scope_t scope;
  char name[64];
};

extern struct icv icvs[MAX_ICVS];
extern size_t icv_count;

/* Enumerate both, and check the lists against the standard of VERSION.  */
void load_catalog (ompd_address_space_handle_t *, ompd_word_t version);

/* Return the ICV called NAME, or null.  */
const struct icv *find_icv (const char *name);

bool is_enumerated_state (ompd_word_t state);

#endif /* CATALOG_H */
