/* A stopped program as a text file.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "recording.h"
#include "calls.h"
#include "report.h"
#include <stdlib.h>
#include <string.h>

#define HEX " %" SCNx64

/* Return the index of the first block at or above ADDRESS.  */

static size_t
block_index (const struct recording *recording, uint64_t address)
{
  size_t low = 0, high = recording->block_count;
  while (low < high)
    {
      size_t middle = (low + high) / 2;
      if (recording->blocks[middle].address < address)
	low = middle + 1;
      else
	high = middle;
    }
  return low;
}

static struct block *
add_block (struct recording *recording, const struct block *block)
{
  size_t index = block_index (recording, block->address);
  size_t count = recording->block_count++;
  recording->blocks = resize (recording->blocks, count + 1, sizeof *block);
  struct block *place = &recording->blocks[index];
  memmove (place + 1, place, (count - index) * sizeof *block);
  *place = *block;
  return place;
}

struct block *
recorded_block (struct recording *recording, uint64_t address)
{
  address -= address % BLOCK_SIZE;
  size_t index = block_index (recording, address);
  if (index < recording->block_count
      && recording->blocks[index].address == address)
    return &recording->blocks[index];

  target_t *source = recording->source;
  if (source == NULL)
    return NULL;
  struct block block = { .address = address };
  return source->read (source, address, BLOCK_SIZE, block.words)
	     ? add_block (recording, &block)
	     : NULL;
}

uint64_t *
recorded_word (struct recording *recording, uint64_t address)
{
  struct block *block = recorded_block (recording, address);
  require (block != NULL, "a word is not recorded");
  return &block->words[address % BLOCK_SIZE / sizeof *block->words];
}

static bool
read_recorded (target_t *target, uint64_t address, size_t size, void *buffer)
{
  for (size_t done = 0; done < size;)
    {
      struct block *block
	  = recorded_block ((struct recording *) target, address + done);
      if (block == NULL || block->lost)
	return false;
      size_t offset = (address + done) % BLOCK_SIZE;
      size_t part = size - done < BLOCK_SIZE - offset ? size - done
						      : BLOCK_SIZE - offset;
      memcpy ((char *) buffer + done, (char *) block->words + offset, part);
      block->seen |= (UINT64_C (2) << (offset + part - 1) / 8)
		     - (UINT64_C (1) << offset / 8);
      done += part;
    }
  return true;
}

/* Add an element to ARRAY, which has COUNT, and give its address.  */
#define APPEND(array, count) \
  ((array) = resize (array, (count) + 1, sizeof *(array)), &(array)[(count)++])

static uint64_t
look_up_recorded (target_t *target, const char *name)
{
  struct recording *recording = (struct recording *) target;
  for (size_t i = 0; i < recording->symbol_count; i++)
    if (strcmp (recording->symbols[i].name, name) == 0)
      return recording->symbols[i].address;
  if (recording->source == NULL)
    return 0;
  struct symbol *symbol = APPEND (recording->symbols, recording->symbol_count);
  snprintf (symbol->name, sizeof symbol->name, "%s", name);
  symbol->address = recording->source->look_up (recording->source, name);
  return symbol->address;
}

#define STATE_OF(index) (UINT64_C (0x57a7e00000000000) + ((index) << 20))

/* Save the COUNT WORDS at *ADDRESS, or else restore them, and move on.  */

static void
transfer (struct recording *recording, uint64_t *address, void *words,
	  size_t count)
{
  for (uint64_t *word = words; count-- > 0; word++, *address += sizeof *word)
    if (recording->source == NULL)
      read_recorded (&recording->target, *address, sizeof *word, word);
    else
      {
	if (*address % BLOCK_SIZE == 0)
	  add_block (recording, &(struct block){ .address = *address });
	*recorded_word (recording, *address) = *word;
      }
}

/* Likewise for thread INDEX, whose STATE this is.  */

static void
transfer_thread (struct recording *recording, size_t index,
		 struct thread_state *state)
{
  gompd_native_thread_t *thread = &recording->target.threads[index];
  uint64_t address = STATE_OF (index);
  transfer (recording, &address, &thread->thread_pointer, 3);
  transfer (recording, &address, &thread->frame_count, 1);
  transfer (recording, &address, state->registers, 17);
  transfer (recording, &address, state->registers + 49, 1);
  thread->frame_count %= MAX_FRAMES + 1;
  thread->registers = state->registers;
  thread->frames = state->frames;
  for (size_t i = 0; i < thread->frame_count; i++)
    {
      transfer (recording, &address, &state->frames[i], 4);
      transfer (recording, &address, state->frame_registers[i],
		FRAME_REGISTERS);
      state->frames[i].registers = state->frame_registers[i];
    }
}

void
restore_threads (struct recording *recording)
{
  size_t count = recording->target.thread_count;
  if (recording->states == NULL)
    recording->states = allocate (count * sizeof *recording->states);
  for (size_t i = 0; i < count; i++)
    if (recorded_block (recording, STATE_OF (i)) != NULL)
      transfer_thread (recording, i, &recording->states[i]);
}

static void
write_numbers (FILE *file, const uint64_t *numbers, size_t count)
{
  for (size_t i = 0; i < count; i++)
    fprintf (file, " %" PRIx64, numbers[i]);
  fputc ('\n', file);
}

void
record (target_t *source, const struct thread_truth *truths, size_t count,
	const char *path)
{
  struct recording recording = { .target = *source, .source = source };
  recording.target.read = read_recorded;
  recording.target.look_up = look_up_recorded;
  uint64_t sum = 0;
  explore (&recording.target, sum_outcome, &sum);

  /* The registers are the first member of a thread's state.  */
  for (size_t i = 0; i < source->thread_count; i++)
    if (source->threads[i].registers != NULL)
      transfer_thread (&recording, i, (void *) source->threads[i].registers);

  FILE *file = fopen (path, "w");
  require (file != NULL, path);
  for (size_t i = 0; i < recording.symbol_count; i++)
    {
      fprintf (file, "symbol %s", recording.symbols[i].name);
      write_numbers (file, &recording.symbols[i].address, 1);
    }
  for (size_t i = 0; i < source->thread_count; i++)
    {
      const gompd_native_thread_t *thread = &source->threads[i];
      fputs ("thread", file);
      write_numbers (
	  file,
	  (uint64_t[]){ thread->lwp, thread->pthread, thread->stack_pointer },
	  3);
    }
  for (const struct thread_truth *t = truths; t < truths + count; t++)
    {
      fputs ("truth", file);
      write_numbers (file,
		     (uint64_t[]){ t->lwp, t->state, t->wait_id, t->function,
				   t->level, t->team_size, t->thread_num },
		     7);
    }
  for (size_t i = 0; i < recording.block_count; i++)
    {
      fprintf (file, "memory %" PRIx64, recording.blocks[i].address);
      write_numbers (file, recording.blocks[i].words, BLOCK_WORDS);
    }
  require (fclose (file) == 0, path);
  free (recording.blocks);
  free (recording.symbols);
}

/* Read from FILE the rest of a line that starts with KEYWORD.  */

static bool
read_line (struct recording *recording, FILE *file, const char *keyword)
{
  target_t *target = &recording->target;
  if (strcmp (keyword, "symbol") == 0)
    {
      struct symbol *s = APPEND (recording->symbols, recording->symbol_count);
      return fscanf (file, "%63s" HEX, s->name, &s->address) == 2;
    }
  if (strcmp (keyword, "thread") == 0)
    {
      gompd_native_thread_t *t
	  = APPEND (target->threads, target->thread_count);
      memset (t, 0, sizeof *t);
      return fscanf (file, HEX HEX HEX, &t->lwp, &t->pthread,
		     &t->stack_pointer)
	     == 3;
    }
  if (strcmp (keyword, "truth") == 0)
    {
      struct thread_truth *t
	  = APPEND (recording->truths, recording->truth_count);
      return fscanf (file, HEX HEX HEX HEX HEX HEX HEX, &t->lwp, &t->state,
		     &t->wait_id, &t->function, &t->level, &t->team_size,
		     &t->thread_num)
	     == 7;
    }

  struct block block = { 0 };
  int found = fscanf (file, HEX, &block.address);
  for (size_t i = 0; i < BLOCK_WORDS; i++)
    found += fscanf (file, HEX, &block.words[i]);
  add_block (recording, &block);
  return strcmp (keyword, "memory") == 0 && found == 1 + BLOCK_WORDS;
}

struct recording *
load_recording (const char *path)
{
  struct recording *recording = allocate (sizeof *recording);
  recording->target.read = read_recorded;
  recording->target.look_up = look_up_recorded;
  FILE *file = fopen (path, "r");
  require (file != NULL, path);
  for (char keyword[16]; fscanf (file, "%15s", keyword) == 1;)
    require (read_line (recording, file, keyword), "a damaged recording");
  fclose (file);
  restore_threads (recording);
  return recording;
}

void
start_replay (struct recording *recording)
{
  ompd_word_t version;
  space_t *space;
  require (ompd_get_api_version (&version) == ompd_rc_ok
	       && ompd_initialize (version, &callbacks) == ompd_rc_ok
	       && ompd_process_initialize (&recording->target, &space)
		      == ompd_rc_ok,
	   "the library refuses the recording");
  load_catalog (space, version);
  release_handle (SPACE_HANDLE, space);
}
