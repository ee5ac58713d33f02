/* A stopped program as a text file, which can be read like a live one.  It
   holds the memory around all that the library reads, in lines of this form
   with numbers in hexadecimal:

     symbol NAME ADDRESS
     thread LWP PTHREAD STACK-POINTER
     truth LWP STATE WAIT-ID FUNCTION LEVEL TEAM-SIZE THREAD-NUMBER
     memory ADDRESS WORD...

   Registers and frames are kept as memory too, at addresses that no program
   has, so that they can be damaged like the rest.

   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef RECORDING_H
#define RECORDING_H

#include "callbacks.h"

#define BLOCK_WORDS 32
#define BLOCK_SIZE (BLOCK_WORDS * sizeof (uint64_t))

struct block
{
  uint64_t address;
  uint64_t words[BLOCK_WORDS];
  /* Bit N tells that word N has been read.  */
  uint32_t seen;
  /* Set this to make the block unreadable.  */
  bool lost;
};

#define MAX_FRAMES 64
#define FRAME_REGISTERS 16

/* What the pointers of a gompd_native_thread_t lead to.  */
struct thread_state
{
  uint64_t registers[64];
  gompd_frame_t frames[MAX_FRAMES];
  uint64_t frame_registers[MAX_FRAMES][FRAME_REGISTERS];
};

/* What the program itself said of a thread.  */
struct thread_truth
{
  uint64_t lwp, state, wait_id, function, level, team_size, thread_num;
};

struct recording
{
  target_t target;
  /* While it is being made, the live program.  */
  target_t *source;
  /* In the order of their addresses.  */
  struct block *blocks;
  size_t block_count;
  struct symbol
  {
    char name[64];
    uint64_t address;
  } * symbols;
  size_t symbol_count;
  struct thread_truth *truths;
  size_t truth_count;
  struct thread_state *states;
};

/* Record SOURCE, and the COUNT TRUTHS about it, in the file PATH.  */
void record (target_t *source, const struct thread_truth *truths, size_t count,
	     const char *path);

struct recording *load_recording (const char *path);

/* Give the threads the registers and frames that RECORDING now has.  */
void restore_threads (struct recording *recording);

/* Initialise the library at the newest version, and load its catalog with
   the help of RECORDING.  */
void start_replay (struct recording *recording);

/* Return the block that has ADDRESS, or null.  */
struct block *recorded_block (struct recording *, uint64_t address);

/* Return the word at ADDRESS, which must be recorded.  */
uint64_t *recorded_word (struct recording *, uint64_t address);

#endif /* RECORDING_H */
