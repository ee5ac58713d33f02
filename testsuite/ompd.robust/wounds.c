/* Damage to a recording.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "wounds.h"
#include "calls.h"
#include "report.h"
#include <string.h>

/* A recording is some tens of kilobytes, so more than this is not work on
   what it holds.  */
#define MAX_CALLBACKS 100000
#define MAX_HEAP (16 << 20)

unsigned long most_callbacks;

struct patient
admit (const char *path)
{
  struct recording *recording = load_recording (path);
  struct patient patient = { .recording = recording };
  uint64_t sum = 0;
  ompd_finalize ();
  start_replay (recording);
  explore (&recording->target, sum_outcome, &sum);

  patient.words = allocate (recording->block_count * BLOCK_SIZE);
  for (size_t i = 0; i < recording->block_count; i++)
    for (size_t word = 0; word < BLOCK_WORDS; word++)
      if (recording->blocks[i].seen & 1U << word)
	patient.words[patient.word_count++]
	    = recording->blocks[i].address + word * sizeof (uint64_t);
  return patient;
}

static uint64_t
address_of (const struct patient *patient, size_t word)
{
  return patient->words[word % patient->word_count];
}

static void
inflict (const struct patient *patient, const struct wound *wound)
{
  struct recording *recording = patient->recording;
  uint64_t address = address_of (patient, wound->word);
  uint64_t *word = recorded_word (recording, address);
  uint64_t operand = wound->operand;
  switch (wound->harm)
    {
    case HARM_SET:
      *word = operand;
      break;
    case HARM_ADD:
      *word += operand;
      break;
    case HARM_POINT_BACK:
      *word = address - operand;
      break;
    case HARM_COPY:
      *word = *recorded_word (recording, address_of (patient, operand));
      break;
    case HARM_POINT_AT:
      *word = address_of (patient, operand);
      break;
    case HARM_SET_BYTE:
      ((unsigned char *) word)[operand % 8] = operand / 8;
      break;
    case HARM_SET_HALF:
      memcpy ((char *) word + operand % 2 * 4, &(uint32_t){ operand / 2 }, 4);
      break;
    default:
      recorded_block (recording, address)->lost = true;
      break;
    }
}

static void
check_call (const struct call *call, void *)
{
  struct outcome outcome = make_call (call, 0);
  if (most_callbacks < outcome.callbacks)
    most_callbacks = outcome.callbacks;
  expect (outcome.callbacks <= MAX_CALLBACKS, "%s takes %lu callbacks",
	  call->routine->name, outcome.callbacks);
  expect (outcome.rc == ompd_rc_ok || outcome.rc == ompd_rc_incomplete
	      || !outcome.wrote,
	  "code %d of %s comes with an output", outcome.rc,
	  call->routine->name);
}

void
examine (const struct patient *patient, const struct wound *wounds,
	 size_t count)
{
  struct recording *recording = patient->recording;
  uint64_t healthy[MAX_WOUNDS] = { 0 };
  for (size_t i = 0; i < count; i++)
    {
      healthy[i]
	  = *recorded_word (recording, address_of (patient, wounds[i].word));
      inflict (patient, &wounds[i]);
    }

  restore_threads (recording);
  size_t blocks = usage.blocks;
  usage.peak_bytes = 0;
  explore (&recording->target, check_call, NULL);
  expect_equal (usage.blocks - blocks, 0, "the number of leaked blocks");
  expect (usage.peak_bytes <= MAX_HEAP, "the heap reaches %zu bytes",
	  usage.peak_bytes);

  while (count-- > 0)
    {
      uint64_t address = address_of (patient, wounds[count].word);
      *recorded_word (recording, address) = healthy[count];
      recorded_block (recording, address)->lost = false;
    }
}
