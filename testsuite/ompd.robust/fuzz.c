/* The libFuzzer target.  An input picks one of the recordings that match the
   pattern in RECORDINGS, and lists wounds to it.  So each input is a real
   program's memory, changed only where the library looks.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "report.h"
#include "wounds.h"
#include <glob.h>
#include <stdlib.h>
#include <string.h>

struct __attribute__ ((packed)) packed_wound
{
  uint16_t word;
  uint8_t harm;
  uint64_t operand;
};

static struct patient *patients;
static size_t patient_count;

int
LLVMFuzzerInitialize (int *argc, char ***argv)
{
  (void) argc;
  (void) argv;
  const char *pattern = getenv ("RECORDINGS");
  glob_t files;
  require (pattern != NULL && glob (pattern, 0, NULL, &files) == 0,
	   "RECORDINGS names no file");
  patient_count = files.gl_pathc;
  patients = allocate (patient_count * sizeof *patients);
  for (size_t i = 0; i < patient_count; i++)
    patients[i] = admit (files.gl_pathv[i]);
  globfree (&files);
  return 0;
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  if (size == 0)
    return 0;
  struct wound wounds[MAX_WOUNDS];
  struct packed_wound packed;
  size_t count = 0;
  for (; count < MAX_WOUNDS && 1 + (count + 1) * sizeof packed <= size;
       count++)
    {
      memcpy (&packed, data + 1 + count * sizeof packed, sizeof packed);
      wounds[count]
	  = (struct wound){ packed.word, packed.harm % HARMS, packed.operand };
    }
  examine (&patients[data[0] % patient_count], wounds, count);
  if (violations != 0)
    abort ();
  return 0;
}
