/* The gompd command, which hands over to the Python package.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* "gompd run" must pass on the environment and the ignored signals as they
   came.  A shell would change the first before a script could look, and
   Python the second, so this much is C.  The build defines PYTHON, VERSION,
   and PYTHON_DIR and RUNTIME_DIR relative to this program.  */

#include <error.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define START                                                        \
  "import sys; sys.path.insert(0, sys.argv[1].rpartition('/')[0] + " \
  "'/" PYTHON_DIR "'); from gompd import cli; cli.main(*sys.argv[1:])"

/* Say how SIGNAL_NUMBER is handled, in the word that gompd.cli expects.  */

static char *
disposition (int signal_number)
{
  struct sigaction action;
  sigaction (signal_number, NULL, &action);
  return action.sa_handler == SIG_IGN ? "ignored" : "default";
}

int
main (int argc, char **argv)
{
  char *self = realpath ("/proc/self/exe", NULL);
  if (self == NULL)
    error (2, errno, "cannot find itself through /proc/self/exe");

  char *start[] = { PYTHON,
		    "-ISc",
		    START,
		    self,
		    RUNTIME_DIR,
		    VERSION,
		    disposition (SIGPIPE),
		    disposition (SIGXFSZ) };
  char **command = malloc (sizeof start + argc * sizeof *argv);
  if (command == NULL)
    error (2, errno, "cannot start");
  memcpy (command, start, sizeof start);
  memcpy (command + sizeof start / sizeof *start, argv + 1,
	  argc * sizeof *argv);
  execv (PYTHON, command);
  error (0, errno, "needs Python 3, and cannot run %s", PYTHON);
  free (command);
  return 2;
}
