/* Linked into a program, this names its process for sample.c.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define LIFE_SECONDS 900

void
announce (void)
{
  alarm (LIFE_SECONDS);
  prctl (PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  printf ("%d\n", (int) getpid ());
  fflush (stdout);
}

/* The cases that fork announce the child instead.  */

static void __attribute__ ((constructor))
announce_at_start (int argc, char **argv)
{
  if (argc < 2 || strncmp (argv[1], "fork", strlen ("fork")) != 0)
    announce ();
}
