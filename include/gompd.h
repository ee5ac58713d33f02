/* What libgompd offers beyond OMPD: lists of threads, regions, tasks and
   locks, the reason why a program does not move, and where its time goes.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* A tool takes a snapshot of a stopped process and reads its tables.  Rows
   name each other by index.  Later releases may add tables, enumerators,
   flags, and fields at the end of a row, so step through a table by the
   stride that comes with it.  Every field is 64 bits wide.  */

#ifndef GOMPD_H
#define GOMPD_H

#include "omp-tools.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An index that names no row, or a number that is not known.  */
#define GOMPD_NONE (-1)

/* Beyond these, the program's data is taken to be damaged.  */
#define GOMPD_MAX_THREADS 1048576
#define GOMPD_MAX_TASKS 16777216
#define GOMPD_MAX_DEPTH 1048576
#define GOMPD_MAX_STRING 16777216
#define GOMPD_MAX_DEVICES 4096
#define GOMPD_MAX_MAPPINGS 16777216

/* The ompd_device_t of an AMD GPU.  Its id is its ORDINAL, in 64 bits.  */
#define GOMPD_DEVICE_KIND_AMDGCN ((ompd_device_t) 1000001)
/* Its segments: global memory, and a workgroup's local data share.  */
#define GOMPD_SEGMENT_AMDGCN_GLOBAL ((ompd_seg_t) 1000001)
#define GOMPD_SEGMENT_AMDGCN_LOCAL ((ompd_seg_t) 1000002)

typedef struct gompd_snapshot gompd_snapshot_t;

/* A frame that is on a stack, so not that of an inlined function.  */
typedef struct gompd_frame
{
  /* Where it goes on: in a caller, the return address.  */
  ompd_addr_t program_counter;
  ompd_addr_t stack_pointer;
  /* The start of its function, if a symbol tells.  */
  ompd_addr_t function;
  /* As in a thread.  Those that a call preserves tell which function a frame
     of an unpatched libgomp has called; other frames need none.  */
  uint64_t known_registers;
  const uint64_t *registers;
} gompd_frame_t;

/* The thread's next instruction is an OpenMP runtime's.  */
#define GOMPD_NATIVE_IN_RUNTIME 1
/* Its frames reach to the start of its stack, or to main.  */
#define GOMPD_NATIVE_WHOLE_STACK 2
/* At this very stop it holds Python's global interpreter lock.  */
#define GOMPD_NATIVE_HOLDS_GIL 4
/* It is in exit, which an OpenMP runtime has called.  */
#define GOMPD_NATIVE_RUNTIME_EXITS 256
/* Each region whose body it runs has a frame of the runtime among its frames.
   A coroutine, a signal handler or GOMP_parallel_start would deny that.  */
#define GOMPD_NATIVE_SHOWS_REGIONS 512
/* The tool means to keep it stopped while the others run.  */
#define GOMPD_NATIVE_KEPT 1024

/* What the tool knows of one thread.  Zero stands for unknown.  */
typedef struct gompd_native_thread
{
  uint64_t pthread;
  uint64_t lwp;
  /* The fatal signal that stopped the thread.  */
  uint64_t signal;
  /* For a memory fault: the address, and the stack pointers of the newest
     and the oldest frame.  */
  ompd_addr_t fault_address;
  ompd_addr_t stack_pointer;
  ompd_addr_t stack_base;
  ompd_addr_t thread_pointer;
  /* One more than the number of the system call that it is in.  */
  uint64_t system_call;
  /* REGISTERS[N] has DWARF's register N, if bit N is set here.  The flags
     count as 49 on x86-64, and as 33 on AArch64.  A runtime with records
     needs only the program counter, and the number, the result and four
     arguments of a system call.  */
  uint64_t known_registers;
  const uint64_t *registers;
  /* Newest first.  The first eight tell what it sleeps in.  A runtime that
     records nothing needs them all, as does GOMPD_LOCK_NEEDS_STACKS.  */
  ompd_size_t frame_count;
  const gompd_frame_t *frames;
  uint64_t flags;
  /* The stack pointer of the oldest frame that ends a signal handler.  */
  ompd_addr_t signal_frame;
  /* The request's CPU_WORDS words, with a bit for each CPU that it may use. */
  const uint64_t *cpus;
} gompd_native_thread_t;

/* List the tasks that are on no thread's stack too.  */
#define GOMPD_REQUEST_TASKS 1
/* Fill the edge, finding and part tables.  Implies GOMPD_REQUEST_TASKS.  */
#define GOMPD_REQUEST_FINDINGS 2
/* Fill the mapping table.  */
#define GOMPD_REQUEST_MAPPINGS 4
/* Add the findings on how the program was started.  For these alone, the
   threads need not be stopped.  */
#define GOMPD_REQUEST_SETUP 8

/* The process was started with another value, or none.  */
#define GOMPD_VARIABLE_CHANGED 1
/* And the runtime was loaded as the process started.  */
#define GOMPD_VARIABLE_LATE 2

/* A variable that the process now has in its environment.  */
typedef struct gompd_variable
{
  uint64_t flags;
  const char *name;
  const char *value;
} gompd_variable_t;

/* The addresses from START up to, but without, END.  */
typedef struct gompd_range
{
  ompd_addr_t start;
  ompd_addr_t end;
} gompd_range_t;

/* The request has all caught and due signals, or all shared memory.  */
#define GOMPD_KNOWN_SIGNALS 1
#define GOMPD_KNOWN_SHARED 2
/* It tells whether the process is forked.  */
#define GOMPD_KNOWN_FORK 4

typedef struct gompd_request
{
  /* sizeof (gompd_request_t), which also dates gompd_native_thread_t.  Later
     releases may add to both, and take what a caller lacks as zero.  */
  ompd_size_t size;
  uint64_t flags;
  /* How many OpenMP runtimes of any make the process has loaded.  */
  uint64_t runtime_count;
  /* Every thread of the process, all stopped.  A thread left out could
     fulfil an event unseen.  */
  ompd_size_t thread_count;
  const gompd_native_thread_t *threads;
  /* The process's kind of machine, as in ELF's e_machine.  */
  uint64_t machine;
  /* The LWP of its main thread, and flags for what else is known.  */
  uint64_t main_lwp;
  uint64_t known;
  /* Bit N - 1 stands for signal N.  The first have handlers.  The second are
     pending, or are those of the process's POSIX timers.  */
  uint64_t caught_signals;
  uint64_t due_signals;
  /* The memory that another process may be able to change.  */
  ompd_size_t shared_count;
  const gompd_range_t *shared;
  /* 1 if the process has made no exec since the fork that created it.  */
  uint64_t is_forked;
  /* The rest is for GOMPD_REQUEST_SETUP.  FAIR_CPUS are the machine's, shared
     out among the job's processes.  The quota is in thousandths of a CPU.  */
  ompd_size_t cpu_words;
  uint64_t fair_cpus;
  uint64_t cpu_quota;
  ompd_size_t variable_count;
  const gompd_variable_t *variables;
} gompd_request_t;

typedef enum gompd_table
{
  gompd_table_threads = 0,
  gompd_table_regions = 1,
  gompd_table_tasks = 2,
  gompd_table_loops = 3,
  gompd_table_locks = 4,
  gompd_table_depends = 5,
  gompd_table_orderings = 6,
  gompd_table_edges = 7,
  gompd_table_findings = 8,
  gompd_table_parts = 9,
  gompd_table_devices = 10,
  gompd_table_targets = 11,
  gompd_table_mappings = 12,
  gompd_table_ends = 13
} gompd_table_t;

/* What a thread waits for, more finely than ompt_state_t tells.  */
typedef enum gompd_wait
{
  gompd_wait_none = 0,
  /* A lock, critical section or atomic: see the row's LOCK.  */
  gompd_wait_lock = 1,
  gompd_wait_barrier = 2,
  gompd_wait_region_end = 3,
  /* Its pool's workers, to start a region or to release them.  */
  gompd_wait_pool = 4,
  gompd_wait_children = 5,
  gompd_wait_taskgroup = 6,
  gompd_wait_dependences = 7,
  /* The event of the undeferred detached task that it has just run.  */
  gompd_wait_event = 8,
  gompd_wait_ordered = 9,
  gompd_wait_doacross = 10,
  gompd_wait_target = 11
} gompd_wait_t;

/* The runtime knows the thread.  */
#define GOMPD_THREAD_OPENMP 1
/* The runtime created it.  */
#define GOMPD_THREAD_WORKER 2
/* It is proven never to leave its wait.  Needs GOMPD_REQUEST_FINDINGS.  */
#define GOMPD_THREAD_STUCK 4
/* It sleeps in a C library that is not known, so no proof rests on that.  */
#define GOMPD_THREAD_IN_FOREIGN_LIBC 8
/* It stays in its wait, signals aside, for as long as the GOMPD_NATIVE_KEPT
   threads are stopped.  Needs GOMPD_REQUEST_FINDINGS.  */
#define GOMPD_THREAD_BEHIND_KEPT 16

/* Row I describes thread I of the request.  Rows past those are threads that
   the runtime knows and that matched none of the request's.  */
typedef struct gompd_thread_row
{
  /* An ompd_rc_t.  Unless it is ok, only the ids and flags are valid.  */
  int64_t status;
  uint64_t flags;
  uint64_t pthread;
  uint64_t lwp;
  /* An ompt_state_t and a gompd_wait_t.  */
  int64_t state;
  int64_t wait;
  ompd_wait_id_t wait_id;
  /* With GOMPD_REQUEST_FINDINGS, this may be a lock outside OpenMP, of which
     STATE and WAIT know nothing.  */
  int64_t lock;
  /* Its current task, that task's region, and its number there.  */
  int64_t task;
  int64_t region;
  int64_t thread_num;
  /* The index of the place that it is bound to.  */
  int64_t place;
  /* In bytes, for a worker.  */
  int64_t stack_size;
  /* It changes whenever the thread begins a region, a task or a wait.  So a
     wait that two snapshots show with one stamp has lasted between them.  */
  uint64_t stamp;
  /* The private word that it sleeps on without a timeout, or 0, and the thread
     whose end that stands for.  These need GOMPD_REQUEST_FINDINGS.  */
  ompd_addr_t futex;
  int64_t joined;
  /* The signal of the fault or the abort whose handler it is in, or 0, and
     the address that was touched, or GOMPD_NONE.  */
  int64_t handled_fault;
  int64_t fault_address;
} gompd_thread_row_t;

/* Why a region has fewer threads than it asked for.  */
typedef enum gompd_limit
{
  gompd_limit_none = 0,
  gompd_limit_max_active_levels = 1,
  gompd_limit_thread_limit = 2,
  gompd_limit_dynamic = 3,
  /* Both of the last two are in force, and either may have cut it.  */
  gompd_limit_thread_limit_or_dynamic = 4
} gompd_limit_t;

#define GOMPD_REGION_CANCELLED 1
/* Tasks on no thread's stack may be missing: a thread was changing the
   queues, or they could not be read.  */
#define GOMPD_REGION_TASKS_MISSING 2
/* Its primary thread has jumped out of it.  Needs GOMPD_REQUEST_FINDINGS.  */
#define GOMPD_REGION_LEFT 4

/* A region comes after the one that encloses it.  */
typedef struct gompd_region_row
{
  /* An ompd_rc_t.  Unless it is ok, some numbers are GOMPD_NONE.  */
  int64_t status;
  uint64_t flags;
  /* An ompd_team_generator_t.  ompd_generator_program marks the implicit
     region around each initial thread.  */
  int64_t generator;
  int64_t enclosing;
  /* The thread and the task that started it.  */
  int64_t thread;
  int64_t encountering_task;
  /* Its outlined function, or 0.  */
  ompd_addr_t function;
  int64_t level;
  int64_t active_level;
  int64_t size;
  int64_t requested;
  /* A gompd_limit_t.  */
  int64_t limited_by;
  /* Member N's implicit task is row FIRST_TASK + N.  */
  int64_t first_task;
} gompd_region_row_t;

typedef enum gompd_task_kind
{
  gompd_task_initial = 0,
  gompd_task_implicit = 1,
  gompd_task_undeferred = 2,
  gompd_task_deferred = 3,
  gompd_task_target = 4
} gompd_task_kind_t;

typedef enum gompd_task_state
{
  /* Its thread's current task, though it may be waiting.  */
  gompd_task_running = 0,
  /* On its thread's stack, under another task.  */
  gompd_task_suspended = 1,
  gompd_task_queued = 2,
  /* Waiting for the tasks that it depends on.  */
  gompd_task_blocked = 3,
  /* Its body has ended and its event is not fulfilled.  */
  gompd_task_detached = 4,
  /* A target task at work on a device.  */
  gompd_task_offloaded = 5,
  /* About to begin or just ended, or its thread is gone.  */
  gompd_task_off_stack = 6
} gompd_task_state_t;

#define GOMPD_TASK_FINAL 1
/* Its generating task has ended.  */
#define GOMPD_TASK_ORPHANED 2
/* It has a detach clause, and the event is not fulfilled.  */
#define GOMPD_TASK_EVENT_PENDING 4
/* It is proven never to complete.  Needs GOMPD_REQUEST_FINDINGS.  */
#define GOMPD_TASK_STUCK 8

typedef struct gompd_task_row
{
  /* An ompd_rc_t.  Unless it is ok, some fields are 0 or GOMPD_NONE.  */
  int64_t status;
  uint64_t flags;
  /* A gompd_task_kind_t and a gompd_task_state_t.  */
  int64_t kind;
  int64_t state;
  int64_t region;
  /* The thread on whose stack it is, and that thread's number in REGION.  */
  int64_t thread;
  int64_t thread_num;
  int64_t generating_task;
  int64_t scheduling_task;
  /* Its outlined function, or 0.  */
  ompd_addr_t function;
  /* For an explicit task, the value of its event handle, had it one.  */
  ompd_addr_t address;
  /* As from ompd_get_task_frame.  The task's own frames are those whose
     canonical frame address is above ENTER_FRAME and at most EXIT_FRAME,
     less the runtime's.  0 sets no bound.  */
  ompd_addr_t exit_frame;
  ompd_addr_t enter_frame;
  int64_t priority;
  /* The loop that an implicit task is in.  */
  int64_t loop;
  /* What its function is passed: the variables that it has captured.  It is 0
     if there are none, and where it is not known, as in undeferred tasks.  */
  ompd_addr_t data;
} gompd_task_row_t;

/* A loop or sections construct whose work the runtime hands out.  The
   compiler expands plain static loops inline, and those leave no trace.  */
typedef struct gompd_loop_row
{
  int64_t region;
  /* An omp_sched_t: static 1, dynamic 2, guided 3.  */
  int64_t schedule;
  int64_t chunk_size;
  /* Iterations not handed out yet; GOMPD_NONE for a static schedule.  */
  int64_t remaining;
} gompd_loop_row_t;

typedef enum gompd_lock_kind
{
  gompd_lock_simple = 0,
  gompd_lock_nest = 1,
  gompd_lock_critical = 2,
  /* Its address is that of the symbol .gomp_critical_user_NAME.  */
  gompd_lock_named_critical = 3,
  gompd_lock_atomic = 4,
  /* The kinds from here on are not OpenMP's.  */
  gompd_lock_mutex = 5,
  gompd_lock_rwlock = 6,
  /* That of a FILE.  NUMBER is its descriptor.  */
  gompd_lock_stream = 7,
  gompd_lock_loader = 8,
  /* That of a Fortran unit, which has NUMBER.  */
  gompd_lock_unit = 9,
  /* A pthread_once_t, and the guard of a C++ static.  */
  gompd_lock_once = 10,
  gompd_lock_guard = 11,
  /* That of one of malloc's arenas.  */
  gompd_lock_arena = 12,
  /* Python's global interpreter lock.  Its address is 0.  */
  gompd_lock_gil = 13
} gompd_lock_kind_t;

typedef enum gompd_lock_state
{
  gompd_lock_free = 0,
  gompd_lock_held = 1,
  /* Held, by a thread that left no name in it.  */
  gompd_lock_held_by_unknown = 2,
  gompd_lock_held_by_ended = 3,
  /* Held by a thread that existed only before this process was forked.  */
  gompd_lock_held_in_parent = 4,
  /* Never initialised, overwritten, or unreadable.  */
  gompd_lock_invalid = 5,
  /* The kernel has refused it to its waiter, which would have closed a cycle
     and now sleeps for ever.  ADDRESS is only that of the word slept on.  */
  gompd_lock_refused = 6
} gompd_lock_state_t;

/* It records no owner, and only the threads' whole stacks can show one.  */
#define GOMPD_LOCK_NEEDS_STACKS 1
/* Its state is inferred from those.  A proof allows for every other thread
   that might be the owner.  */
#define GOMPD_LOCK_INFERRED 2

/* The runtime keeps no list of locks.  The table has those that a thread
   waits for, and the unnamed critical and the atomic lock when held.  */
typedef struct gompd_lock_row
{
  ompd_addr_t address;
  /* A gompd_lock_kind_t and a gompd_lock_state_t.  */
  int64_t kind;
  int64_t state;
  /* The thread, if STATE is gompd_lock_held.  */
  int64_t owner;
  uint64_t flags;
  /* For a kind that has one.  */
  int64_t number;
} gompd_lock_row_t;

typedef enum gompd_depend_kind
{
  /* Also inout and mutexinoutset, which libgomp does not tell apart.  */
  gompd_depend_out = 0,
  gompd_depend_in = 1,
  gompd_depend_inoutset = 2
} gompd_depend_kind_t;

/* One item of a deferred task's depend clauses.  */
typedef struct gompd_depend_row
{
  int64_t task;
  int64_t kind;
  ompd_addr_t address;
} gompd_depend_row_t;

/* Task AFTER cannot begin until task BEFORE is complete.  */
typedef struct gompd_ordering_row
{
  int64_t before;
  int64_t after;
} gompd_ordering_row_t;

typedef enum gompd_device_state
{
  gompd_device_uninitialized = 0,
  gompd_device_initialized = 1,
  gompd_device_finalized = 2
} gompd_device_state_t;

/* It uses the host's memory, so it has no mappings.  */
#define GOMPD_DEVICE_SHARED_MEMORY 1
/* A thread is at work on its mappings, so some may be missing or half made. */
#define GOMPD_DEVICE_BUSY 2
/* Some of its mappings could not be read.  */
#define GOMPD_DEVICE_MAPPINGS_MISSING 4

/* Row N is OpenMP's device N.  The table is empty until the program has made
   the runtime look for devices.  */
typedef struct gompd_device_row
{
  /* An ompd_rc_t.  Unless it is ok, only the flags are valid.  */
  int64_t status;
  uint64_t flags;
  /* OMPD_DEVICE_KIND_CUDA, GOMPD_DEVICE_KIND_AMDGCN, or 0 for another.  */
  ompd_device_t kind;
  /* Its number among those of its kind.  */
  int64_t ordinal;
  /* A gompd_device_state_t.  */
  int64_t state;
  /* While it is initialized, its id for ompd_device_initialize.  */
  uint64_t id;
} gompd_device_row_t;

typedef enum gompd_target_state
{
  /* The device is being initialized, or another thread has it locked.  */
  gompd_target_opening = 0,
  /* For a data construct, this is so in either direction.  */
  gompd_target_mapping = 1,
  gompd_target_running = 2,
  gompd_target_unmapping = 3,
  gompd_target_updating = 4,
  gompd_target_on_host = 5
} gompd_target_state_t;

/* Why a target region runs on the host.  */
typedef enum gompd_fallback
{
  gompd_fallback_none = 0,
  /* Its if clause is false, or its device number is not a usable device's.
   */
  gompd_fallback_not_chosen = 1,
  /* OMP_TARGET_OFFLOAD is disabled.  */
  gompd_fallback_disabled = 2,
  gompd_fallback_no_device = 3,
  /* The program has no code for the row's device that it can run.  */
  gompd_fallback_no_code = 4
} gompd_fallback_t;

/* A target construct that is under way.  One that has nowait and runs on its
   device is listed only with GOMPD_REQUEST_TASKS.  */
typedef struct gompd_target_row
{
  /* An ompd_rc_t.  Unless it is ok, some fields are 0 or GOMPD_NONE.  */
  int64_t status;
  /* A gompd_target_state_t.  */
  int64_t state;
  int64_t device;
  /* The host's version of its outlined function; 0 for a data construct.  */
  ompd_addr_t function;
  /* The thread that waits for it, or runs it on the host.  */
  int64_t thread;
  /* Its target task, or else the task that met it.  */
  int64_t task;
  /* On the host: its own region, and a gompd_fallback_t.  */
  int64_t region;
  int64_t fallback;
} gompd_target_row_t;

/* A variable of a declare target directive.  */
#define GOMPD_MAPPING_DECLARED 1
/* A member of a struct, which shares its count with the other members.  */
#define GOMPD_MAPPING_MEMBER 2

/* Host memory that has a copy on a device.  The table is in the order of
   DEVICE, then of HOST_ADDRESS.  */
typedef struct gompd_mapping_row
{
  uint64_t flags;
  int64_t device;
  ompd_addr_t host_address;
  ompd_addr_t device_address;
  ompd_size_t size;
  /* GOMPD_NONE stands for infinite.  */
  int64_t references;
} gompd_mapping_row_t;

/* How a thread ends the process.  */
typedef enum gompd_end_kind
{
  /* The program's own call of exit, and Fortran's STOP.  */
  gompd_end_exit = 0,
  gompd_end_stop = 1,
  /* An error that such a library has found, ERROR STOP, or MPI_Abort.  */
  gompd_end_libgomp = 2,
  gompd_end_libgfortran = 3,
  gompd_end_mpi = 4,
  /* SIGABRT, and that signal from std::terminate.  */
  gompd_end_abort = 5,
  gompd_end_exception = 6
} gompd_end_kind_t;

/* exit has begun to run its handlers and the destructors.  */
#define GOMPD_END_CLEANING_UP 1

/* A thread that is ending the process.  It has two rows if it aborts in exit.
   Needs GOMPD_REQUEST_FINDINGS, and the thread's frames.  */
typedef struct gompd_end_row
{
  uint64_t flags;
  int64_t thread;
  /* A gompd_end_kind_t.  */
  int64_t kind;
  /* These two are known only under "gompd run --report".  The second is that
     of a thread which libgomp could not create, in bytes.  */
  int64_t exit_status;
  int64_t stack_size;
  /* Texts in the program's memory, or 0: the message of the library, and an
     exception's mangled type and the text that it was made with.  */
  ompd_addr_t words;
  ompd_size_t words_size;
  ompd_addr_t type_name;
  ompd_size_t type_name_size;
  ompd_addr_t what;
  ompd_size_t what_size;
} gompd_end_row_t;

/* What an index in an edge or a part refers to.  */
typedef enum gompd_node
{
  gompd_node_thread = 0,
  gompd_node_task = 1,
  gompd_node_lock = 2,
  /* The current barrier of the region with that index.  */
  gompd_node_barrier = 3,
  /* The event of the task with that index.  */
  gompd_node_event = 4
} gompd_node_t;

/* The edge lies on a cycle that nothing can break.  */
#define GOMPD_EDGE_CYCLE 1
/* What it waits for will never come.  */
#define GOMPD_EDGE_STUCK 2

/* An edge of the wait-for graph: FROM cannot go on until TO has.  */
typedef struct gompd_edge_row
{
  uint64_t flags;
  int64_t from_node;
  int64_t from;
  int64_t to_node;
  int64_t to;
} gompd_edge_row_t;

/* Each comment gives what the finding's causes are, and its numbers.  */
typedef enum gompd_finding_kind
{
  /* The thread that got the signal, or that is stuck in the handler for its
     fault.  VALUE is the signal.  */
  gompd_finding_crash = 0,
  /* The same.  LIMIT is the size of its stack, if it is a worker.  */
  gompd_finding_stack_overflow = 1,
  /* The threads, locks, tasks and barriers on the cycle.  */
  gompd_finding_lock_cycle = 2,
  /* The lock, and its owner if that still exists.  */
  gompd_finding_abandoned_lock = 3,
  /* The threads that will never come to the barrier: they are at the
     region's end, or they met it inside an explicit task.  VALUE counts
     members that have ended, by pthread_exit or cancellation.  */
  gompd_finding_barrier_mismatch = 4,
  /* The detached tasks, and unless it is stuck, the threads that could
     still fulfil their events.  */
  gompd_finding_unfulfilled_event = 5,
  /* The threads whose turn it is, or that owe the awaited iteration.  */
  gompd_finding_ordered_stall = 6,
  /* The lock, if a lock's owner is what stayed in the parent.  VALUE counts
     the missing threads.  With no waiter, it is a warning.  */
  gompd_finding_forked_child = 7,
  /* The threads that are in their own code.  */
  gompd_finding_straggler = 8,
  /* None.  See the region's row.  VALUE regions of its construct are short.
   */
  gompd_finding_short_team = 9,
  /* None.  VALUE threads are in teams, and the process has LIMIT CPUs.  */
  gompd_finding_oversubscribed = 10,
  /* None.  VALUE is the request's RUNTIME_COUNT.  */
  gompd_finding_two_runtimes = 11,
  /* The thread, or the target task.  VALUE is its row among the targets.  */
  gompd_finding_device_wait = 12,
  /* None.  VALUE is a row among the targets, for all of its construct.  */
  gompd_finding_host_fallback = 13,
  /* The threads and tasks on a cycle that no other kind describes.  */
  gompd_finding_wait_cycle = 14,
  /* If it is stuck, the threads that sleep on a lock or outside OpenMP, and
     else those that might wake the waiters.  VALUE is a signal whose handler
     might, or in a proof is taken not to; GOMPD_NONE if handlers matter and
     are not known; or 0.  GOMPD_THREAD_IN_FOREIGN_LIBC denies a proof too.  */
  gompd_finding_all_asleep = 15,
  /* The thread.  VALUE is its row among the ends.  If a thread could not be
     created, the region is the one that it was for.  */
  gompd_finding_fatal_error = 16,
  /* The same.  The rest of the team are bystanders.  */
  gompd_finding_exit_in_region = 17,
  /* The primary thread of the region.  */
  gompd_finding_left_region = 18,
  /* The VALUE threads of one pool that share LIMIT CPUs.  */
  gompd_finding_few_cpus = 19,
  /* None.  VALUE threads share the request's CPU_QUOTA, which is LIMIT.  */
  gompd_finding_cpu_quota = 20,
  /* None, or the thread that called omp_set_num_threads and then the one that
     starts the regions.  VALUE is in force, if it is known, and LIMIT was
     asked for.  A word counts as in omp.h, and "active" as 1.  A schedule has
     its chunk size from bit 8 on.  */
  gompd_finding_setting_ignored = 21,
  /* These are a profile's; see gompd_loss_row_t.  */
  gompd_finding_serial = 22,
  gompd_finding_imbalance = 23,
  gompd_finding_contention = 24,
  gompd_finding_fine_grained = 25
} gompd_finding_kind_t;

/* How a finding of GOMPD_REQUEST_SETUP has come about.  */
typedef enum gompd_reason
{
  gompd_reason_none = 0,
  /* The threads are more than the process's fair share of CPUs.  */
  gompd_reason_team_size = 1,
  /* The runtime has bound them to their places.  */
  gompd_reason_places = 2,
  /* They were bound before the runtime was loaded, or since.  */
  gompd_reason_bound_before = 3,
  gompd_reason_bound_since = 4,
  /* The variable was set after the runtime had read it, or is not valid.  */
  gompd_reason_late = 5,
  gompd_reason_invalid = 6,
  /* omp_set_num_threads changes only the thread that calls it.  */
  gompd_reason_other_thread = 7
} gompd_reason_t;

/* Crashes come first, then what is stuck, then the rest.  */
typedef struct gompd_finding_row
{
  /* A gompd_finding_kind_t.  */
  int64_t kind;
  /* 1 if this one stop proves that the waiters never go on, else 0.  */
  int64_t stuck;
  int64_t region;
  int64_t value;
  int64_t limit;
  /* Its rows in the part table.  */
  int64_t first_part;
  int64_t part_count;
  /* A gompd_reason_t, and an index among the request's variables.  */
  int64_t reason;
  int64_t variable;
} gompd_finding_row_t;

typedef enum gompd_role
{
  gompd_role_cause = 0,
  /* A thread or a blocked task that waits for a cause.  */
  gompd_role_waiter = 1,
  /* A thread that is held up only because a waiter is.  */
  gompd_role_bystander = 2
} gompd_role_t;

typedef struct gompd_part_row
{
  /* A gompd_role_t, and a gompd_node_t with its index.  */
  int64_t role;
  int64_t node;
  int64_t index;
} gompd_part_row_t;

/* Read the process behind SPACE, as REQUEST says, into *SNAPSHOT.  What
   cannot be read is marked in its row, and no finding rests on it.  A
   callback that returns ompd_rc_callback_error ends the work at once, which
   lets a tool interrupt it.  */
ompd_rc_t gompd_take_snapshot (ompd_address_space_handle_t *space,
			       const gompd_request_t *request,
			       gompd_snapshot_t **snapshot);

/* Likewise for the process that the callbacks know as CONTEXT, which need have
   no OpenMP runtime that can be read.  Only threads and findings are listed.
 */
ompd_rc_t gompd_take_bare_snapshot (ompd_address_space_context_t *context,
				    const gompd_request_t *request,
				    gompd_snapshot_t **snapshot);

/* Release SNAPSHOT, before its address space handle.  */
ompd_rc_t gompd_rel_snapshot (gompd_snapshot_t *snapshot);

/* Give the *COUNT rows of TABLE, *STRIDE bytes apart, in *ROWS.  They belong
   to SNAPSHOT.  */
ompd_rc_t gompd_get_table (gompd_snapshot_t *snapshot, gompd_table_t table,
			   const void **rows, ompd_size_t *count,
			   ompd_size_t *stride);

/* Describe in *STATE and *OWNER, as a lock row would, the lock, nest lock or
   named critical at ADDRESS.  The process must not have run since SNAPSHOT
   was taken.  */
ompd_rc_t gompd_get_lock_owner (gompd_snapshot_t *snapshot,
				ompd_addr_t address, int64_t *state,
				int64_t *owner);

/* Give the name of KIND, such as "lock-cycle", in *NAME.  It is static.  */
ompd_rc_t gompd_get_finding_name (gompd_finding_kind_t kind,
				  const char **name);

/* A profile tells where the time of a running process goes.  The tool stops
   one thread at a time, or finds it asleep, and adds that as a sample.  A
   profile does not grow with their number.  Times are in nanoseconds.  */
typedef struct gompd_profile gompd_profile_t;

#define GOMPD_MAX_SEATS 65536
/* With fewer samples, a profile has no losses.  */
#define GOMPD_MIN_SAMPLES 60

typedef enum gompd_share
{
  /* In the program's own code, and in whatever that calls but the runtime.  */
  gompd_share_work = 0,
  /* Idle, while one thread runs the code between the regions.  */
  gompd_share_serial = 1,
  /* Waiting at a barrier, or for tasks, while others are at work.  */
  gompd_share_imbalance = 2,
  /* Waiting for a lock, or for a turn at ordered.  */
  gompd_share_contention = 3,
  /* In the runtime, or waiting for a thread that is.  */
  gompd_share_overhead = 4,
  /* Ready to run without a CPU, or waiting for a thread that is.  */
  gompd_share_no_cpu = 5,
  /* In MPI, or waiting for a thread that is; see GOMPD_SAMPLE_IN_MPI.  */
  gompd_share_mpi = 6
} gompd_share_t;

/* The thread is asleep in the kernel.  */
#define GOMPD_SAMPLE_ASLEEP 1
/* Its newest call is into the runtime, which has not called it back.  */
#define GOMPD_SAMPLE_IN_RUNTIME 2
/* Only its times count: it has just been woken, or was not looked at.  */
#define GOMPD_SAMPLE_TIMES_ONLY 4
/* The profile has asked for this sample, which counts for no time.  */
#define GOMPD_SAMPLE_WANTED 8
/* The newest of its own frames is a routine of MPI.  */
#define GOMPD_SAMPLE_IN_MPI 16

typedef struct gompd_sample
{
  /* sizeof (gompd_sample_t), which also dates gompd_native_thread_t.  */
  ompd_size_t size;
  uint64_t flags;
  /* As in a request.  The other threads may be running.  */
  uint64_t machine;
  const gompd_native_thread_t *thread;
  /* Those of its frames that are not the runtime's, newest first.  */
  ompd_size_t own_frame_count;
  const gompd_frame_t *own_frames;
  /* The tool's number for it.  A new thread may take that of an ended one.  */
  uint64_t seat;
  /* The sample stands for the SPAN that ends at TIME, counted from the start.
     In that, the thread has RUN, and has had TURNS on a CPU after a DELAY.  */
  uint64_t time;
  uint64_t span;
  uint64_t run;
  uint64_t turns;
  uint64_t delay;
  /* These come back: the gompd_share_t that it shows, and a seat or
     GOMPD_NONE. A sample of that seat should follow at once, as only it can
     tell which region this thread is in.  */
  int64_t share;
  int64_t wanted;
} gompd_sample_t;

typedef enum gompd_profile_table
{
  gompd_profile_totals = 0,
  gompd_profile_seats = 1,
  gompd_profile_teams = 2,
  gompd_profile_guards = 3,
  gompd_profile_times = 4,
  gompd_profile_calls = 5,
  gompd_profile_slices = 6,
  gompd_profile_losses = 7
} gompd_profile_table_t;

/* The one row for all.  The efficiencies are POP's, in millionths; the first
   is the product of the others.  */
typedef struct gompd_total_row
{
  int64_t samples;
  int64_t duration;
  int64_t parallel_efficiency;
  int64_t serialization_efficiency;
  int64_t load_balance;
  int64_t scheduling_efficiency;
  int64_t communication_efficiency;
} gompd_total_row_t;

/* Its time counts.  That of a thread which starts no region does not.  */
#define GOMPD_SEAT_COUNTED 1
#define GOMPD_SEAT_WORKER 2

/* Row N has the last thread that was in seat N.  */
typedef struct gompd_seat_row
{
  uint64_t flags;
  uint64_t lwp;
  /* In its outermost team.  */
  int64_t thread_num;
  int64_t level;
  int64_t samples;
} gompd_seat_row_t;

/* All teams, with more than one thread, of one parallel construct.  */
typedef struct gompd_team_row
{
  /* Its outlined function, or else where the call that started it returns.  */
  ompd_addr_t function;
  ompd_addr_t caller;
  /* That of the largest.  */
  int64_t size;
} gompd_team_row_t;

/* What threads have contended for.  */
typedef struct gompd_guard_row
{
  /* A lock, or 0 if many were awaited in one place.  */
  ompd_addr_t address;
  /* A gompd_lock_kind_t, or GOMPD_NONE for a turn at ordered.  */
  int64_t kind;
  /* A row among the calls, in which it was awaited.  */
  int64_t call;
} gompd_guard_row_t;

/* All the time of all seats is in these.  Several may have the same keys.  */
typedef struct gompd_time_row
{
  int64_t seat;
  int64_t team;
  int64_t guard;
  /* A gompd_share_t.  */
  int64_t share;
  int64_t time;
} gompd_time_row_t;

/* A node in the tree of the stacks.  It comes after its CALLER.  */
typedef struct gompd_call_row
{
  int64_t caller;
  /* It has one of these four.  A worker's stack begins with a TEAM, and any
     other with a SEAT.  ADDRESS is within an instruction of a frame.  SHARE
     ends a stack, which has been seen for TIME.  */
  int64_t seat;
  ompd_addr_t address;
  int64_t team;
  int64_t share;
  int64_t time;
} gompd_call_row_t;

/* In the LENGTH from START, SEAT has spent TIME in SHARE.  */
typedef struct gompd_slice_row
{
  int64_t seat;
  int64_t start;
  int64_t length;
  int64_t share;
  int64_t time;
} gompd_slice_row_t;

/* A loss that is worth mending.  The largest comes first.  */
typedef struct gompd_loss_row
{
  /* A gompd_finding_kind_t, and the gompd_share_t that it is part of.  */
  int64_t kind;
  int64_t share;
  int64_t team;
  int64_t guard;
  int64_t time;
  /* In millionths: how many times as fast the run could be without it, and for
     serial code, with any number of threads.  */
  int64_t speedup;
  int64_t limit;
} gompd_loss_row_t;

ompd_rc_t gompd_new_profile (gompd_profile_t **profile);
ompd_rc_t gompd_rel_profile (gompd_profile_t *profile);

/* Add SAMPLE of the process whose COUNT runtimes are in SPACES.  */
ompd_rc_t gompd_add_sample (gompd_profile_t *profile,
			    ompd_address_space_handle_t *const *spaces,
			    ompd_size_t count, gompd_sample_t *sample);

/* As gompd_get_table.  The rows last until the next sample.  */
ompd_rc_t gompd_get_profile_table (gompd_profile_t *profile,
				   gompd_profile_table_t table,
				   const void **rows, ompd_size_t *count,
				   ompd_size_t *stride);

#ifdef __cplusplus
}
#endif

#endif /* GOMPD_H */
