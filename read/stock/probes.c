/* Learning from the runtime's code where it keeps its data, by running its
   routines on a thread that is made up.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* Each pointer of that thread is its own address, shifted.  So the address of
   any access spells out the chain of members that led to it.  */

#include "read/stock/probes.h"
#include "snapshot/rows.h"

#define THR UINT64_C (0xe5a18000)
#define POINTEE(address) ((address) << 16)
#define STACK UINT64_C (0xe5a2000000000000)
#define RETURN_ADDRESS UINT64_C (0xe5a3000000000000)
#define MAX_STEPS 200

struct probe
{
  struct gompd_cpu cpu;
  /* The word from which the getters load the offset of their TLS.  */
  ompd_addr_t tls_slot;
  /* The thread has no team and no task.  What every variable holds.  */
  bool is_bare;
  uint64_t variables;
  /* Otherwise, its one pointer that is null, or 0.  */
  ompd_addr_t null_pointer;
  /* The first function that is called with ARGUMENT.  */
  ompd_addr_t argument, callee;
  bool has_returned, has_failed;
};

static bool
is_made_up (ompd_addr_t address)
{
  while (address >> 32 != 0)
    address >>= 16;
  return address >> 20 == THR >> 20 || address >> 20 == GOMPD_POISON >> 52;
}

static bool
invent (const struct gompd_cpu *cpu, ompd_addr_t address, unsigned width,
	uint64_t *value)
{
  const struct probe *probe = cpu->invention;
  if (address == cpu->thread_pointer)
    *value = address;
  else if (is_made_up (address))
    *value = width == 8 && !probe->is_bare && address != probe->null_pointer
		 ? POINTEE (address)
		 : 0;
  /* The file that defines the TLS may reach it through a slot of its own.  */
  else if (probe->tls_slot == 0 || address == probe->tls_slot
	   || (width == 8 && !probe->is_bare))
    return false;
  else
    *value = probe->variables;
  return true;
}

/* Run ROUTINE as far as it can be run.  */

static ompd_rc_t
run (gompd_space_t *space, ompd_addr_t routine, struct probe *probe)
{
  struct gompd_cpu *cpu = &probe->cpu;
  *cpu = gompd_new_cpu (space);
  const struct gompd_machine *machine = cpu->machine;
  cpu->invent = invent;
  cpu->invention = probe;
  cpu->pc = routine;
  cpu->thread_pointer = THR - space->stock->thr_offset;
  cpu->r[machine->sp] = STACK;
  /* The third argument is the number of threads, in the routine that has one.
   */
  cpu->r[machine->call_arguments[2]] = 1;
  if (machine->link != GOMPD_NONE)
    cpu->r[machine->link] = RETURN_ADDRESS;
  else
    gompd_store (cpu, STACK, 8, RETURN_ADDRESS);

  probe->has_returned = probe->has_failed = false;
  for (int i = 0; i < MAX_STEPS && !probe->has_returned; i++)
    {
      enum gompd_step step = gompd_step (cpu);
      probe->has_failed = step == GOMPD_STEP_UNKNOWN;
      if (probe->has_failed || step == GOMPD_STEP_SYSTEM_CALL)
	break;
      if (step == GOMPD_STEP_CALL && probe->callee == 0
	  && cpu->r[machine->first_argument] == probe->argument)
	probe->callee = cpu->pc;
      probe->has_returned = cpu->pc == RETURN_ADDRESS;
    }
  return gompd_is_fatal (cpu->rc) ? cpu->rc : ompd_rc_ok;
}

/* Has PROBE loaded from any of the COUNT addresses from FIRST on?  */

static bool
has_loaded (const struct probe *probe, ompd_addr_t first, uint64_t count)
{
  for (unsigned i = 0; i < probe->cpu.load_count; i++)
    if (probe->cpu.loads[i].address - first < count)
      return true;
  return false;
}

/* What a routine that has returned loaded last, but for its stack, or 0.  */

static ompd_addr_t
last_load (const struct probe *probe, bool is_variable)
{
  for (unsigned i = probe->cpu.load_count; probe->has_returned && i-- > 0;)
    {
      ompd_addr_t address = probe->cpu.loads[i].address;
      if (is_variable ? !is_made_up (address) && address != probe->tls_slot
		      : address - (STACK - 4096) > 8192)
	return address;
    }
  return 0;
}

#define CHECK_FIT(condition) \
  CHECK_RET ((condition) ? ompd_rc_ok : ompd_rc_incompatible)

#define THREAD_STATE(space, field)       \
  (THR + OFFSET (space, gomp_thread, ts) \
   + OFFSET (space, gomp_team_state, field))

/* omp_get_thread_num shows where the gomp_thread is.  */

static ompd_rc_t
find_thr (gompd_space_t *space, struct probe *probe)
{
  struct gompd_stock *stock = space->stock;
  stock->thr_offset = 0;
  CHECK_RET (run (space, stock->omp_get_thread_num, probe));
  ompd_addr_t number = last_load (probe, false);
  CHECK_FIT (number != 0 && is_made_up (number));
  stock->thr_offset = number - THREAD_STATE (space, team_id);

  /* In a program, the linker may have put the offset in the code.  */
  probe->tls_slot = last_load (probe, true);
  if (probe->tls_slot == 0)
    probe->tls_slot = 1;
  return ompd_rc_ok;
}

/* Check that ROUTINE loads from FIRST and SECOND.  Unless it IS_NEEDED, it may
   be missing, or meet an instruction that is not known before it gets there.
 */

static ompd_rc_t
expect (gompd_space_t *space, struct probe *probe, ompd_addr_t routine,
	bool is_needed, ompd_addr_t first, ompd_addr_t second)
{
  if (routine == 0)
    return is_needed ? ompd_rc_incompatible : ompd_rc_ok;
  CHECK_RET (run (space, routine, probe));
  const ompd_addr_t members[] = { first, second };
  for (size_t i = 0; i < COUNT_OF (members); i++)
    CHECK_FIT (has_loaded (probe, members[i], 1)
	       || (!is_needed && probe->has_failed
		   && !has_loaded (probe, members[i], GOMPD_MAX_STRUCT)));
  return ompd_rc_ok;
}

static ompd_rc_t
check_members (gompd_space_t *space, struct probe *probe)
{
  struct gompd_stock *stock = space->stock;
  ompd_addr_t team = POINTEE (THREAD_STATE (space, team));
  ompd_addr_t task = POINTEE (THR + OFFSET (space, gomp_thread, task));
  ompd_addr_t group = POINTEE (task + OFFSET (space, gomp_task, taskgroup));
#define OF(base, type, field) ((base) + OFFSET (space, type, field))
  CHECK_RET (expect (space, probe, stock->omp_in_final, true,
		     OF (THR, gomp_thread, task),
		     OF (task, gomp_task, final_task)));
  CHECK_RET (expect (space, probe, stock->GOMP_barrier, false,
		     OF (team, gomp_team, generation),
		     OF (team, gomp_team, awaited)));
  CHECK_RET (expect (space, probe, stock->GOMP_taskgroup_end, false,
		     OF (group, gomp_taskgroup, num_children),
		     OF (team, gomp_team, task_lock)));

  ompd_addr_t pool = POINTEE (OF (THR, gomp_thread, thread_pool));
  probe->null_pointer = THREAD_STATE (space, team);
  CHECK_RET (expect (space, probe, stock->GOMP_parallel_start, false,
		     OF (THR, gomp_thread, thread_pool),
		     OF (pool, gomp_thread_pool, last_team)));
  probe->null_pointer = 0;

  probe->argument = OF (team, gomp_team, barrier);
  probe->callee = 0;
  CHECK_RET (
      expect (space, probe, stock->GOMP_parallel_end, true,
	      OF (OF (task, gomp_task, icv), gomp_task_icv, thread_limit_var),
	      OF (team, gomp_team, awaited_final)));
  stock->final_barrier = probe->callee;
  CHECK_FIT (stock->final_barrier != 0);
  return ompd_rc_ok;
}

/* Give in *ADDRESS the last variable that ROUTINE reads while all hold VALUE,
   or 0.  */

static ompd_rc_t
find_variable (gompd_space_t *space, struct probe *probe, ompd_addr_t routine,
	       uint64_t value, ompd_addr_t *address)
{
  *address = 0;
  probe->is_bare = true;
  probe->variables = value;
  if (routine == 0)
    return ompd_rc_ok;
  CHECK_RET (run (space, routine, probe));
  *address = last_load (probe, true);
  return ompd_rc_ok;
}

/* The variables that a routine does no more than return.  While there are
   places, omp_get_num_procs is such a one.  */
static const struct getter
{
  enum gompd_id variable;
  const char *name;
  uint64_t value;
} getters[] = {
  { gompd_variable_gomp_global_icv, "omp_get_max_threads", 0 },
  { gompd_variable_gomp_cancel_var, "omp_get_cancellation", 0 },
  { gompd_variable_gomp_max_task_priority_var, "omp_get_max_task_priority",
    0 },
  { gompd_variable_gomp_available_cpus, "omp_get_num_procs", 1 },
  { gompd_variable_gomp_places_list_len, "omp_get_num_places", 0 },
  { gompd_variable_gomp_nteams_var, "omp_get_max_teams", 0 },
  { gompd_variable_gomp_teams_thread_limit_var, "omp_get_teams_thread_limit",
    0 },
  { gompd_variable_gomp_def_allocator, "omp_get_default_allocator", 0 },
};

static ompd_rc_t
find_variables (gompd_space_t *space, struct probe *probe)
{
  struct gompd_stock *stock = space->stock;
  for (size_t i = 0; i < COUNT_OF (getters); i++)
    {
      struct gompd_entry *entry = &space->layout.variable[getters[i].variable];
      ompd_addr_t routine;
      if (entry->present || entry->width == 0)
	continue;
      CHECK_RET (gompd_find_symbol (space, getters[i].name, &routine));
      CHECK_RET (find_variable (space, probe, routine, getters[i].value,
				&entry->value));
      entry->present = entry->value != 0;
    }
  CHECK_FIT (VARIABLE (space, gomp_global_icv)->present
	     && OFFSET (space, gomp_task_icv, nthreads_var) == 0);
  CHECK_RET (find_variable (space, probe, stock->GOMP_critical_start, 0,
			    &stock->critical_lock));
  return find_variable (space, probe, stock->GOMP_atomic_start, 0,
			&stock->atomic_lock);
}

/* Check the layout of SPACE against the code, and find what has no symbol.  */

ompd_rc_t
gompd_probe (gompd_space_t *space)
{
  struct probe probe = { .tls_slot = 0 };
  CHECK_RET (find_thr (space, &probe));
  CHECK_RET (check_members (space, &probe));
  return find_variables (space, &probe);
}
