/* An index of the runtime's list of threads.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* Nothing tells the library that the program has run, so a thread from the
   index is read again in each call that uses it.  New threads join the head of
   the runtime's list: catching up means reading as far as a known one.  */

#include "read/records/threads.h"

struct gompd_registry
{
  VECTOR (struct gompd_thread *) threads;
  struct gompd_map index[GOMPD_KEYS];
  /* The last walk ended well, so every older thread is known.  */
  bool complete;
  /* How many threads the last whole walk found.  */
  size_t listed;
  /* The calls of the last walk and the last whole one, and how it ended.  */
  uint64_t walked_in, walked_whole_in;
  ompd_rc_t outcome;
};

ompd_rc_t
gompd_new_registry (gompd_space_t *space)
{
  return gompd_alloc (1, sizeof *space->registry, &space->registry);
}

static void
free_thread (struct gompd_thread *thread)
{
  gompd_free (thread->records.at);
  gompd_free (thread);
}

static void
clear_index (struct gompd_registry *registry)
{
  for (int key = 0; key < GOMPD_KEYS; key++)
    gompd_map_clear (&registry->index[key]);
}

void
gompd_free_registry (gompd_space_t *space)
{
  struct gompd_registry *registry = space->registry;
  for (size_t i = 0; i < registry->threads.count; i++)
    free_thread (registry->threads.at[i]);
  gompd_free (registry->threads.at);
  clear_index (registry);
  gompd_free (registry);
}

static uint64_t
key_of (const struct gompd_thread *thread, enum gompd_key key)
{
  const uint64_t keys[GOMPD_KEYS]
      = { thread->address, thread->thr, thread->pthread, thread->lwp };
  return keys[key];
}

static ompd_rc_t
index_thread (struct gompd_registry *registry, size_t position)
{
  const struct gompd_thread *thread = registry->threads.at[position];

  /* A ghost's ids may be a living thread's by now.  */
  for (int key = 0; key < (thread->ghost ? 1 : GOMPD_KEYS); key++)
    CHECK_RET (
	gompd_map_put (&registry->index[key], key_of (thread, key), position));
  return ompd_rc_ok;
}

static struct gompd_thread *
look_up (const struct gompd_registry *registry, enum gompd_key key,
	 uint64_t value)
{
  int64_t position = gompd_map_get (&registry->index[key], value);
  return position == GOMPD_NONE ? NULL : registry->threads.at[position];
}

/* Read the record at ADDRESS into *FRESH.  It is unavailable unless it is a
   listed thread's.  */

static ompd_rc_t
read_thread (gompd_space_t *space, ompd_addr_t address,
	     struct gompd_thread *fresh)
{
  struct gompd_struct copy;
  CHECK_RET (GET_STRUCT (space, address, gompd_thread, &copy));
  uint64_t life = FIELD (&copy, gompd_thread, life);
  uint64_t serial = FIELD (&copy, gompd_thread, serial);
  *fresh = (struct gompd_thread){
    .address = address,
    .next = FIELD (&copy, gompd_thread, next),
    .thr = FIELD (&copy, gompd_thread, thr),
    .pthread = FIELD (&copy, gompd_thread, handle),
    .lwp = FIELD (&copy, gompd_thread, lwp),
    .serial = serial ? serial : GOMPD_LOADER_SERIAL,
    .worker = FIELD (&copy, gompd_thread, role) == GOMPD_WORKER_THREAD,
    .main = FIELD (&copy, gompd_thread, role) == GOMPD_MAIN_THREAD,
    .now
    = { FIELD (&copy, gompd_thread, top), FIELD (&copy, gompd_thread, stamp) },
    .read_in = space->call,
  };
  return life == GOMPD_LISTED || life == GOMPD_LEAVING ? ompd_rc_ok
						       : ompd_rc_unavailable;
}

/* If FRESH is still THREAD, bring THREAD up to date and return true.  */

static bool
update_thread (struct gompd_thread *thread, const struct gompd_thread *fresh)
{
  if (thread->serial != fresh->serial || thread->lwp != fresh->lwp
      || thread->pthread != fresh->pthread || thread->thr != fresh->thr)
    return false;
  if (thread->read_in != fresh->read_in)
    thread->now = fresh->now;
  thread->next = fresh->next;
  thread->read_in = fresh->read_in;
  return true;
}

static ompd_rc_t
add_thread (struct gompd_registry *registry, const struct gompd_thread *fresh,
	    struct gompd_thread **added)
{
  struct gompd_thread *thread;
  CHECK_RET (gompd_alloc (1, sizeof *thread, &thread));
  *thread = *fresh;
  ompd_rc_t rc = APPEND (registry->threads, thread);
  if (rc != ompd_rc_ok)
    {
      gompd_free (thread);
      return rc;
    }
  *added = thread;
  return index_thread (registry, registry->threads.count - 1);
}

/* Read the list at ADDRESS: the WHOLE of it, or up to a known thread.  */

static ompd_rc_t
read_list_at (gompd_space_t *space, ompd_addr_t address, bool whole)
{
  struct gompd_registry *registry = space->registry;
  for (size_t count = 0; address != 0; count++)
    {
      struct gompd_thread fresh;
      ompd_rc_t rc = read_thread (space, address, &fresh);
      CHECK_SOUND (rc != ompd_rc_unavailable && count < GOMPD_MAX_THREADS);
      CHECK_RET (rc);

      struct gompd_thread *thread
	  = look_up (registry, GOMPD_BY_ADDRESS, address);
      bool known = thread && !thread->ghost && update_thread (thread, &fresh);
      if (known && !whole)
	break;
      if (!known)
	CHECK_RET (add_thread (registry, &fresh, &thread));
      if (whole)
	{
	  /* Otherwise the list runs in a circle.  */
	  CHECK_SOUND (thread->listed_in != space->call);
	  thread->listed_in = space->call;
	}
      address = fresh.next;
    }
  return ompd_rc_ok;
}

static ompd_rc_t
read_list (gompd_space_t *space, bool whole)
{
  ompd_addr_t first;
  CHECK_RET (GET_RUNTIME (space, threads, &first));
  return read_list_at (space, first, whole);
}

/* A device has a list for each block.  Index the one at FIRST, if it is new.
   Each handle there comes from a thread of its block.  */

ompd_rc_t
gompd_index_block (gompd_space_t *space, ompd_addr_t first)
{
  struct gompd_registry *registry = space->registry;
  ompd_rc_t rc = read_list_at (space, first, !registry->complete);
  registry->complete = rc == ompd_rc_ok;
  return rc;
}

/* After a whole walk, put the listed threads first, and forget the others
   unless this call may be using them.  */

static ompd_rc_t
drop_unlisted (gompd_space_t *space)
{
  struct gompd_registry *registry = space->registry;
  struct gompd_thread **threads = registry->threads.at;
  size_t kept = 0;
  registry->listed = 0;
  for (size_t i = 0; i < registry->threads.count; i++)
    {
      struct gompd_thread *thread = threads[i];
      if (thread->read_in != space->call)
	{
	  free_thread (thread);
	  continue;
	}
      threads[kept++] = thread;
      if (thread->listed_in == space->call)
	{
	  threads[kept - 1] = threads[registry->listed];
	  threads[registry->listed++] = thread;
	}
      else
	thread->ghost = true;
    }
  registry->threads.count = kept;

  clear_index (registry);
  for (size_t i = kept; i-- > 0;)
    CHECK_RET (index_thread (registry, i));
  return ompd_rc_ok;
}

/* Walk the list, the WHOLE of it or not, at most once in a call.  */

static ompd_rc_t
walk (gompd_space_t *space, bool whole)
{
  struct gompd_registry *registry = space->registry;
  if (space->device != NULL || space->source != NULL)
    return ompd_rc_ok;
  if (registry->walked_whole_in == space->call
      || (!whole && registry->walked_in == space->call))
    return registry->outcome;

  whole |= (!registry->complete
	    || registry->threads.count > 2 * registry->listed + 64);
  registry->walked_in = space->call;
  registry->outcome = read_list (space, whole);
  if (whole)
    {
      registry->walked_whole_in = space->call;
      ompd_rc_t rc = drop_unlisted (space);
      if (rc != ompd_rc_ok)
	registry->outcome = rc;
    }
  registry->complete = registry->outcome == ompd_rc_ok;
  return registry->outcome;
}

/* Give the indexed thread whose KEY is VALUE, if it still lives.  */

static ompd_rc_t
find_indexed (gompd_space_t *space, enum gompd_key key, uint64_t value,
	      struct gompd_thread **found)
{
  struct gompd_thread *thread = look_up (space->registry, key, value);
  if (thread == NULL || thread->ghost)
    return ompd_rc_unavailable;
  if (thread->read_in != space->call)
    {
      struct gompd_thread fresh;
      CHECK_RET (read_thread (space, thread->address, &fresh));
      if (!update_thread (thread, &fresh))
	return ompd_rc_unavailable;
    }
  *found = thread;
  return ompd_rc_ok;
}

/* Give in *FOUND the thread whose KEY is VALUE, or ompd_rc_unavailable if the
   runtime lists none.  */

ompd_rc_t
gompd_find_thread (gompd_space_t *space, enum gompd_key key, uint64_t value,
		   struct gompd_thread **found)
{
  if (space->source != NULL)
    return space->source->find_thread (space, key, value, found);

  bool indexed = look_up (space->registry, key, value) != NULL;
  ompd_rc_t rc = find_indexed (space, key, value, found);
  if (rc == ompd_rc_ok || rc == ompd_rc_callback_error)
    return rc;

  /* An ended thread's memory may be gone; only the list can tell.  A thread
     ahead of any damage to the list is still good.  */
  ompd_rc_t walked = walk (space, indexed);
  if (walked == ompd_rc_callback_error || walked == ompd_rc_nomem)
    return walked;
  ompd_rc_t again = find_indexed (space, key, value, found);
  if (again == ompd_rc_unavailable)
    return walked == ompd_rc_ok ? again : walked;
  return rc == ompd_rc_unavailable ? again : rc;
}

/* Likewise for the primary thread at ADDRESS.  If a worker forks, its team
   lives on in the child, and the primary thread as a ghost.  */

ompd_rc_t
gompd_find_primary (gompd_space_t *space, ompd_addr_t address,
		    struct gompd_thread **found)
{
  if (space->source != NULL)
    return space->source->find_primary (space, address, found);

  struct gompd_thread *ghost
      = look_up (space->registry, GOMPD_BY_ADDRESS, address);
  if (ghost != NULL && ghost->ghost && ghost->read_in == space->call)
    {
      *found = ghost;
      return ompd_rc_ok;
    }

  ompd_rc_t rc = gompd_find_thread (space, GOMPD_BY_ADDRESS, address, found);
  if (rc != ompd_rc_unavailable)
    return rc;

  uint64_t forked, fork_serials;
  struct gompd_thread fresh;
  CHECK_RET (GET_RUNTIME (space, forked, &forked));
  if (!forked)
    return ompd_rc_unavailable;
  CHECK_RET (GET_RUNTIME (space, fork_serials, &fork_serials));
  CHECK_RET (read_thread (space, address, &fresh));
  if (fresh.serial > GOMPD_LOADER_SERIAL + fork_serials)
    return ompd_rc_unavailable;
  fresh.ghost = true;
  return add_thread (space->registry, &fresh, found);
}

/* Give in *RELEASE the semaphore that TEAM lists for its member NUMBER.  */

ompd_rc_t
gompd_member_release (gompd_space_t *space, ompd_addr_t team, uint64_t number,
		      ompd_addr_t *release)
{
  ompd_addr_t releases;
  CHECK_RET (GET_VALUE (space, team, gomp_team, ordered_release, &releases));
  return GET_POINTER (space, releases, number, release);
}

/* Give in *THR the gomp_thread of that member, which must be a worker.  */

ompd_rc_t
gompd_member_thr (gompd_space_t *space, ompd_addr_t team, uint64_t number,
		  ompd_addr_t *thr)
{
  CHECK_RET (gompd_member_release (space, team, number, thr));
  *thr -= OFFSET (space, gomp_thread, release);
  return ompd_rc_ok;
}

/* Give the *COUNT listed threads in *THREADS, which last until the next
   search.  With an error, they are the ones before the damage.  */

ompd_rc_t
gompd_list_threads (gompd_space_t *space, struct gompd_thread *const **threads,
		    size_t *count)
{
  ompd_rc_t rc = walk (space, true);
  *threads = space->registry->threads.at;
  *count = space->registry->listed;
  return rc;
}
