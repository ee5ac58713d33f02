/* The least that a tool can do with the installed headers and library.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <gompd.h>
#include <ompd-types.h>
#include <stdio.h>

int
main (void)
{
  const char *version;
  return ompd_get_version_string (&version) != ompd_rc_ok
	 || puts (version) < 0;
}
