/* The table through which libgompd finds its way in this runtime.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "libgomp.h"

#ifdef LIBGOMP_OMPD

#if GOMPD_GCC_MAJOR >= 13
#define GOMPD_SINCE_13(entry) entry
#else
#define GOMPD_SINCE_13(entry)
#endif

#if GOMPD_GCC_MAJOR >= 14
#define GOMPD_SINCE_14(entry) entry
extern char *gomp_def_allocator_envvar attribute_hidden;
#else
#define GOMPD_SINCE_14(entry)
#endif

#if defined HAVE_PTHREAD_AFFINITY_NP && GOMPD_LOCKS_NAME_OWNER
#define GOMPD_IF_AFFINITY(entry) entry
extern unsigned long gomp_cpuset_size attribute_hidden;
#else
#define GOMPD_IF_AFFINITY(entry)
#endif

/* What omp_display_env prints for _OPENMP.  */
#define GOMPD_OPENMP_VERSION (GOMPD_GCC_MAJOR >= 16 ? 202111 : 201511)

/* What is no number is used by its address, or by its first int.  */
#define WIDTH(object) (sizeof (object) > 8 ? 4 : sizeof (object))

#define COUNT(...) +1
#define ACCESS(id, type, name, member) \
  { id, offsetof (struct type, member), WIDTH (((struct type *) 0)->member) },
#define SIZE(id, type) { id, sizeof (struct type) },
#define CONSTANT(id, name) { id, (uint32_t) (name) },
#define VARIABLE(id, name) { id, WIDTH (name), &name },
#define SECTION(member, list)                            \
  {                                                      \
    offsetof (struct gompd_layout, member), list (COUNT) \
  }

struct gompd_layout
{
  struct gompd_layout_header header;
  struct gompd_access_entry gompd_access[GOMPD_FOREACH_ACCESS (COUNT)];
  struct gompd_number_entry gompd_size[GOMPD_SIZES (COUNT)];
  struct gompd_number_entry gompd_constant[GOMPD_CONSTANTS (COUNT)];
  struct gompd_variable_entry gompd_variable[GOMPD_VARIABLES (COUNT)];
};

/* A debugger may keep the host's symbols and a device's together.  There a
   constant would be in a segment of its own.  */
#if GOMPD_ON_DEVICE
#define TABLE struct gompd_layout gompd_device_layout
#else
#define TABLE const struct gompd_layout gompd_layout
#endif

/* The addresses make this relocated data, which a core file contains even
   when it leaves out the rest of the library.  */
TABLE = { { GOMPD_LAYOUT_MAGIC, GOMPD_LAYOUT_FORMAT,
	    sizeof (struct gompd_layout),
	    SECTION (gompd_access, GOMPD_FOREACH_ACCESS),
	    SECTION (gompd_size, GOMPD_SIZES),
	    SECTION (gompd_constant, GOMPD_CONSTANTS),
	    SECTION (gompd_variable, GOMPD_VARIABLES) },
	  { GOMPD_FOREACH_ACCESS (ACCESS) },
	  { GOMPD_SIZES (SIZE) },
	  { GOMPD_CONSTANTS (CONSTANT) },
	  { GOMPD_VARIABLES (VARIABLE) } };

#endif /* LIBGOMP_OMPD */
