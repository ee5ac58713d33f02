/* What libgomp's configure finds for nvptx and amdgcn, where it matters.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#define HAVE_INTTYPES_H 1
#define HAVE_STRING_H 1
#define HAVE_SYNC_BUILTINS 1
#define HAVE_UNISTD_H 1
#define LIBGOMP_OFFLOADED_ONLY 1
#define LIBGOMP_OMPD 1
#define STDC_HEADERS 1
