/* The slow path of a mutex whose word names its owner.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "libgomp.h"

#if defined LIBGOMP_OMPD && GOMPD_LOCKS_NAME_OWNER

#include "wait.h"

/* Put DESIRED in MUTEX if it holds *SEEN, or else tell what it holds.  */

static inline bool
replace (gomp_mutex_t *mutex, int *seen, int desired)
{
  return __atomic_compare_exchange_n (mutex, seen, desired, false,
				      MEMMODEL_ACQUIRE, MEMMODEL_RELAXED);
}

/* Take MUTEX, of KIND, in which the caller has SEEN that value.  As in
   gomp_mutex_lock_slow, a negative word makes the owner wake a sleeper; but
   the word is only ever negated, so the owner's name stays in it.  */

void
gompd_mutex_lock_slow (gomp_mutex_t *mutex, int seen, int kind)
{
  int serial = gompd_lock_word ();

  /* Once it has won, any thread finds its own name in the word.  Only here
     does that mean that it waits for itself.  */
  bool held = serial != GOMPD_NO_SERIAL && (seen == serial || seen == -serial);
  GOMPD_WAIT_WITH (kind, object, mutex, gompd_wait.number = held);

  bool spun_out = false;
  while (seen >= 0 && !spun_out)
    {
      spun_out = seen > 0 && do_spin (mutex, seen);
      seen = 0;
      if (replace (mutex, &seen, serial))
	return;
    }

  /* Others may be asleep too, so from here on leave the word negative.  */
  for (;;)
    {
      if (seen == 0)
	{
	  if (replace (mutex, &seen, -serial))
	    return;
	}
      else if (seen < 0 || replace (mutex, &seen, -seen))
	{
	  int asleep = seen < 0 ? seen : -seen;
	  if (spun_out || do_spin (mutex, asleep))
	    futex_wait (mutex, asleep);
	  spun_out = false;
	  seen = 0;
	}
    }
}

#endif
