/* Damage to a recording, of the kinds that a stray store does.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef WOUNDS_H
#define WOUNDS_H

#include "recording.h"

enum harm
{
  /* The word becomes OPERAND.  */
  HARM_SET,
  /* It grows by OPERAND, as a misaligned pointer or a miscount.  */
  HARM_ADD,
  /* It points at the word that is OPERAND bytes before itself.  */
  HARM_POINT_BACK,
  /* It becomes the value or the address of word number OPERAND.  */
  HARM_COPY,
  HARM_POINT_AT,
  /* One byte, or one half, gets the rest of OPERAND; its low bits say which.
   */
  HARM_SET_BYTE,
  HARM_SET_HALF,
  /* The memory around it is missing, as from a truncated core.  */
  HARM_LOSE,
  HARMS
};

struct wound
{
  size_t word;
  enum harm harm;
  uint64_t operand;
};

/* A recording, and the addresses of the words that the library reads.  */
struct patient
{
  struct recording *recording;
  uint64_t *words;
  size_t word_count;
};

#define MAX_WOUNDS 16

struct patient admit (const char *path);

/* Put every question to PATIENT with its COUNT WOUNDS, and heal it again.
   Check that the work is bounded, that nothing leaks, and that no error comes
   with an output.  */
void examine (const struct patient *patient, const struct wound *wounds,
	      size_t count);

/* The most that one call has taken.  */
extern unsigned long most_callbacks;

#endif /* WOUNDS_H */
