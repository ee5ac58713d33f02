/* A snapshot in a few words.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#define _GNU_SOURCE
#include "story.h"
#include "report.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_WORDS 64
#define WORD_SIZE 80

/* Words or phrases that are told in sorted order.  */
struct words
{
  char at[MAX_WORDS][WORD_SIZE];
  size_t count;
};

#define ADD(word, ...) sprintf ((word) + strlen (word), __VA_ARGS__)

/* Add to WORD the one of the blank-separated NAMES that has INDEX.  */

static void
add_name (char *word, const char *names, uint64_t index)
{
  for (; index > 0 && *names != '\0'; names++)
    index -= *names == ' ';
  ADD (word, "%s%.*s", *word ? " " : "", (int) strcspn (names, " "), names);
}

/* Likewise for each bit of FLAGS.  */

static void
add_flags (char *word, const char *names, uint64_t flags)
{
  for (int bit = 0; flags != 0; bit++, flags >>= 1)
    if (flags & 1)
      add_name (word, names, bit);
}

static void
add_position (gompd_snapshot_t *snapshot, int64_t index, char *word)
{
  const gompd_task_row_t *task = get_row (snapshot, gompd_table_tasks, index);
  const gompd_region_row_t *region
      = get_row (snapshot, gompd_table_regions, task->region);
  if (region->level > 1)
    add_position (snapshot, region->encountering_task, word);
  if (region->level == 0)
    ADD (word, "serial");
  else
    ADD (word, "%s%d", region->level > 1 ? "." : "", (int) task->thread_num);
}

static void
add_thread (gompd_snapshot_t *snapshot, const gompd_thread_row_t *thread,
	    char *word)
{
  if (thread->task != GOMPD_NONE)
    add_position (snapshot, thread->task, word);
  else
    ADD (word, "%s", thread->flags & GOMPD_THREAD_OPENMP ? "idle" : "foreign");
}

static void
add_node (gompd_snapshot_t *snapshot, int64_t node, int64_t index, char *word)
{
  static const char *const nodes[]
      = { "", "task", "lock", "barrier", "event" };
  ADD (word, "%s", nodes[node]);
  if (node == gompd_node_thread)
    add_thread (snapshot, get_row (snapshot, gompd_table_threads, index),
		word);
}

static int
compare_words (const void *a, const void *b)
{
  return strcmp (a, b);
}

static void
tell_words (struct words *words, const char *between, FILE *story)
{
  qsort (words->at, words->count, WORD_SIZE, compare_words);
  for (size_t i = 0; i < words->count; i++)
    fprintf (story, "%s%s", i > 0 ? between : "", words->at[i]);
}

static void
tell_role (gompd_snapshot_t *snapshot, const gompd_finding_row_t *finding,
	   gompd_role_t role, FILE *story)
{
  static const char *const roles[] = { "cause", "waiter", "bystander" };
  struct words words = { 0 };
  for (int64_t i = 0; i < finding->part_count && words.count < MAX_WORDS; i++)
    {
      const gompd_part_row_t *part
	  = get_row (snapshot, gompd_table_parts, finding->first_part + i);
      if (part->role == role)
	add_node (snapshot, part->node, part->index, words.at[words.count++]);
    }
  if (words.count == 0)
    return;
  fprintf (story, " %s(", roles[role]);
  tell_words (&words, " ", story);
  fputs (")", story);
}

/* Whether the process is oversubscribed depends on the machine.  */

char *
tell_findings (gompd_snapshot_t *snapshot)
{
  char *text;
  size_t size;
  FILE *story = open_memstream (&text, &size);
  const gompd_finding_row_t *finding;
  for (size_t i = 0; (finding = get_row (snapshot, gompd_table_findings, i));
       i++)
    {
      const char *name;
      if (finding->kind == gompd_finding_oversubscribed)
	continue;
      gompd_get_finding_name (finding->kind, &name);
      fprintf (story, "%s%s%s", i > 0 ? "; " : "", name,
	       finding->stuck ? "!" : "");
      for (int role = gompd_role_cause; role <= gompd_role_bystander; role++)
	tell_role (snapshot, finding, role, story);
    }
  fclose (story);
  return text;
}

/* Each of these puts a row into WORD, or leaves that empty to skip it.  */

static void
tell_thread (gompd_snapshot_t *snapshot, const void *row, char *word)
{
  const gompd_thread_row_t *thread = row;
  add_thread (snapshot, thread, word);
  add_name (word,
	    "none lock barrier region-end pool children taskgroup "
	    "dependences event ordered doacross target",
	    thread->status == ompd_rc_ok ? thread->wait : GOMPD_NONE);
  ADD (word, "%s", thread->flags & GOMPD_THREAD_STUCK ? "!" : "");
}

static void
tell_region (gompd_snapshot_t *, const void *row, char *word)
{
  const gompd_region_row_t *region = row;
  if (region->level == 0)
    return;
  ADD (word, "%d/%d", (int) region->size, (int) region->requested);
  if (region->limited_by != gompd_limit_none)
    add_name (word, "none levels thread-limit dynamic either",
	      region->limited_by);
  add_flags (word, "cancelled tasks-missing", region->flags);
}

static void
tell_task (gompd_snapshot_t *, const void *row, char *word)
{
  const gompd_task_row_t *task = row;
  if (task->kind < gompd_task_undeferred)
    return;
  add_name (word, "initial implicit undeferred deferred target", task->kind);
  add_name (word, "running suspended queued blocked detached offloaded off",
	    task->state);
  add_flags (word, "final orphaned pending !", task->flags);
  if (task->priority != 0)
    ADD (word, " %d", (int) task->priority);
}

static void
tell_loop (gompd_snapshot_t *, const void *row, char *word)
{
  const gompd_loop_row_t *loop = row;
  add_name (word, "none static dynamic guided", loop->schedule);
  ADD (word, " %d, %d left", (int) loop->chunk_size, (int) loop->remaining);
}

static void
tell_lock (gompd_snapshot_t *snapshot, const void *row, char *word)
{
  const gompd_lock_row_t *lock = row;
  add_name (word, "simple nest critical named atomic", lock->kind);
  add_name (word, "free held unknown ended in-parent invalid", lock->state);
  if (lock->owner == GOMPD_NONE)
    return;
  ADD (word, " by ");
  add_node (snapshot, gompd_node_thread, lock->owner, word);
}

static void
tell_depend (gompd_snapshot_t *, const void *row, char *word)
{
  const gompd_depend_row_t *depend = row;
  add_name (word, "out in inoutset", depend->kind);
}

static void
tell_edge (gompd_snapshot_t *snapshot, const void *row, char *word)
{
  const gompd_edge_row_t *edge = row;
  add_node (snapshot, edge->from_node, edge->from, word);
  ADD (word, ">");
  add_node (snapshot, edge->to_node, edge->to, word);
  add_flags (word, "cycle !", edge->flags);
}

static void
tell_finding (gompd_snapshot_t *, const void *row, char *word)
{
  const gompd_finding_row_t *finding = row;
  const char *name;
  gompd_get_finding_name (finding->kind, &name);
  ADD (word, "%s %d", name, (int) finding->value);
  if (finding->limit != GOMPD_NONE)
    ADD (word, " on %d", (int) finding->limit);
}

static void
tell_target (gompd_snapshot_t *, const void *row, char *word)
{
  const gompd_target_row_t *target = row;
  add_name (word, "none not-chosen disabled no-device no-code",
	    target->fallback);
}

#define TABLE(name) [gompd_table_##name##s] = { #name "s", tell_##name }

static const struct
{
  const char *name;
  void (*tell) (gompd_snapshot_t *, const void *, char *);
} tables[] = { TABLE (thread), TABLE (region),	TABLE (task),
	       TABLE (loop),   TABLE (lock),	TABLE (depend),
	       TABLE (edge),   TABLE (finding), TABLE (target) };

char *
tell_rows (gompd_snapshot_t *snapshot, const char *table)
{
  size_t which = 0;
  while (tables[which].name == NULL || strcmp (tables[which].name, table) != 0)
    require (++which < COUNT (tables), table);

  struct words words = { 0 };
  const void *row;
  for (size_t i = 0; (row = get_row (snapshot, which, i)); i++)
    {
      require (words.count < MAX_WORDS, "room for the rows");
      tables[which].tell (snapshot, row, words.at[words.count]);
      words.count += words.at[words.count][0] != '\0';
    }

  char *text;
  size_t size;
  FILE *story = open_memstream (&text, &size);
  tell_words (&words, "; ", story);
  fclose (story);
  return text;
}
