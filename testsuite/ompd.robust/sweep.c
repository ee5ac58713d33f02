/* Damage each word that the library reads, in each of a few ways, in the
   recordings that are the arguments.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "report.h"
#include "wounds.h"
#include <stdio.h>

static const struct wound kinds[] = {
  { .harm = HARM_SET, .operand = 0 },
  { .harm = HARM_SET, .operand = UINT64_MAX },
  /* A wild pointer, and in each half a count that is just within limits.  */
  { .harm = HARM_SET, .operand = UINT64_C (0x000f0000000f0000) },
  { .harm = HARM_ADD, .operand = 1 },
  { .harm = HARM_POINT_BACK, .operand = 0 },
};

int
main (int argc, char **argv)
{
  unsigned long cases = 0;
  for (int i = 1; i < argc; i++)
    {
      struct patient patient = admit (argv[i]);
      for (size_t word = 0; word < patient.word_count; word++)
	for (size_t kind = 0; kind < COUNT (kinds); kind++, cases++)
	  {
	    struct wound wound = kinds[kind];
	    wound.word = word;
	    set_scene ("%s, damage %zu at %#" PRIx64, argv[i], kind,
		       patient.words[word]);
	    examine (&patient, &wound, 1);
	  }
    }
  printf ("cases %lu\nmost callbacks %lu\n", cases, most_callbacks);
  return verdict ();
}
