/* What "gompd run --report" preloads: it lets the watcher look, and holds a
   process that a signal is about to end until the watcher has looked.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* The program goes on seeing the dispositions that it set.  In the kernel,
   last_words stands in for SIG_DFL and relay for a handler.  So a fault that
   the program deals with is no crash, and one that gfortran or MPI prints and
   raises again is.  Nothing here runs between signals, forks and new threads,
   and no descriptor stays open.  jobs/watcher.py is the other side.  */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

/* How long a watcher that neither answers nor ends can hold the process.  */
#define PATIENCE_MS (10 * 60 * 1000)
#define SIGNAL_STACK_SIZE (512 * 1024)
#define GUARD_SIZE (64 * 1024)
#define SPARE_STACKS 64

/* For target/caught.py: the thread that is dying, and of what.  */
pid_t gompd_caught_lwp;
siginfo_t gompd_caught_signal;

static __typeof (sigaction) *next_sigaction;
static __typeof (signal) *next_signal, *next_sysv_signal;
static __typeof (pthread_create) *next_pthread_create;

static pid_t watcher;
static struct sockaddr_un address = { .sun_family = AF_UNIX };
static socklen_t address_size;

/* The program's own action for each signal that relay handles.  */
static struct sigaction actions[NSIG];
/* The signal that this thread last passed to the program.  */
static __thread siginfo_t relayed __attribute__ ((tls_model ("initial-exec")));
/* The process that is in last_words.  A child of vfork shares the variable. */
static _Atomic pid_t dying;

static pthread_key_t stack_key;
static void *_Atomic spare_stacks[SPARE_STACKS];

static bool
is_warning (int number)
{
  return number == SIGTERM || number == SIGUSR1 || number == SIGUSR2
	 || number == SIGXCPU;
}

static bool
is_watched (int number)
{
  return watcher != 0
	 && (is_warning (number) || number == SIGSEGV || number == SIGBUS
	     || number == SIGFPE || number == SIGILL || number == SIGABRT
	     || number == SIGSYS);
}

/* Return the process that sent INFO, or 0 for the kernel.  */

static pid_t
sender (const siginfo_t *info)
{
  return info->si_code > 0 ? 0 : info->si_pid;
}

/* Tell the watcher of INFO, and wait until it hangs up.  */

static void
ask_watcher (const siginfo_t *info)
{
  int saved_errno = errno, cancel_state;
  pthread_setcancelstate (PTHREAD_CANCEL_DISABLE, &cancel_state);
  int message[] = { info->si_signo, sender (info) };
  struct pollfd line
      = { .fd
	  = socket (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
	  .events = POLLIN };
  if (line.fd >= 0)
    {
      if (connect (line.fd, (struct sockaddr *) &address, address_size) == 0
	  && send (line.fd, message, sizeof message, MSG_NOSIGNAL) > 0)
	while (poll (&line, 1, PATIENCE_MS) < 0 && errno == EINTR)
	  continue;
      close (line.fd);
    }
  pthread_setcancelstate (cancel_state, NULL);
  errno = saved_errno;
}

static void
wait_while_dying (void)
{
  while (dying == getpid ())
    sleep (1);
}

static void
last_words (int number, siginfo_t *info, void *context)
{
  pid_t pid = getpid (), lwp = syscall (SYS_gettid);
  /* The first signal is the one that would have ended the process.  */
  while (__atomic_exchange_n (&dying, pid, __ATOMIC_SEQ_CST) == pid)
    wait_while_dying ();

  bool is_raised_again = relayed.si_signo == number && sender (info) == pid;
  gompd_caught_signal = is_raised_again ? relayed : *info;
  gompd_caught_lwp = lwp;
  ask_watcher (&gompd_caught_signal);

  /* The signal comes again on return, with the registers and the details that
     it had, so a core shows nothing of this.  */
  struct sigaction fatal = { .sa_handler = SIG_DFL };
  next_sigaction (number, &fatal, NULL);
  sigdelset (&((ucontext_t *) context)->uc_sigmask, number);
  if (syscall (SYS_rt_tgsigqueueinfo, pid, lwp, number, info) != 0)
    raise (number);
  /* A container's first process survives that.  */
  if (pid == 1)
    dying = 0;
}

static void adopt (int);

static void
relay (int number, siginfo_t *info, void *context)
{
  struct sigaction action = actions[number];
  relayed = *info;
  if (action.sa_flags & SA_RESETHAND)
    adopt (number);
  if (is_warning (number) && sender (info) != getpid ())
    ask_watcher (info);
  if (action.sa_flags & SA_SIGINFO)
    action.sa_sigaction (number, info, context);
  else
    action.sa_handler (number);
}

/* Put our stand-in in the place of the present action for signal NUMBER.  */

static void
adopt (int number)
{
  struct sigaction action;
  if (!is_watched (number) || next_sigaction (number, NULL, &action) != 0
      || action.sa_handler == SIG_IGN)
    return;
  if (action.sa_handler == SIG_DFL)
    {
      action.sa_sigaction = last_words;
      action.sa_flags = SA_ONSTACK | SA_RESTART;
      sigfillset (&action.sa_mask);
    }
  else if (action.sa_sigaction != last_words && action.sa_sigaction != relay)
    {
      actions[number] = action;
      action.sa_sigaction = relay;
    }
  /* After an overflow no handler can run on the thread's own stack.  */
  action.sa_flags |= SA_SIGINFO | (number == SIGSEGV ? SA_ONSTACK : 0);
  next_sigaction (number, &action, NULL);
}

/* Turn ACTION, the kernel's for signal NUMBER, into the program's.  */

static void
disown (int number, struct sigaction *action)
{
  if (action->sa_sigaction == last_words)
    *action = (struct sigaction){ .sa_handler = SIG_DFL };
  else if (action->sa_sigaction == relay)
    *action = actions[number];
}

/* Stacks for signal handlers.  Nested teams start threads for every region,
   so some are kept for reuse.  */

static char *
get_stack (void)
{
  for (int i = 0; i < SPARE_STACKS; i++)
    {
      char *spare = spare_stacks[i] == NULL
			? NULL
			: __atomic_exchange_n (&spare_stacks[i], NULL,
					       __ATOMIC_SEQ_CST);
      if (spare != NULL)
	return spare;
    }
  char *block
      = mmap (NULL, GUARD_SIZE + SIGNAL_STACK_SIZE, PROT_READ | PROT_WRITE,
	      MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (block == MAP_FAILED)
    return NULL;
  mprotect (block, GUARD_SIZE, PROT_NONE);
  return block + GUARD_SIZE;
}

static void
put_stack (char *stack)
{
  for (int i = 0; i < SPARE_STACKS; i++)
    {
      void *none = NULL;
      if (__atomic_compare_exchange_n (&spare_stacks[i], &none, stack, false,
				       __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
	return;
    }
  munmap (stack - GUARD_SIZE, GUARD_SIZE + SIGNAL_STACK_SIZE);
}

/* Make the calling thread handle signals on STACK, unless it has a stack for
   that already.  */

static __attribute__ ((noinline)) void
use_stack (char *stack)
{
  stack_t ours = { .ss_sp = stack, .ss_size = SIGNAL_STACK_SIZE }, old;
  if (sigaltstack (&ours, &old) == 0 && !(old.ss_flags & SS_DISABLE))
    sigaltstack (&old, NULL);
  pthread_setspecific (stack_key, stack);
}

static void
leave_stack (void *stack)
{
  stack_t none = { .ss_flags = SS_DISABLE }, old;
  if (sigaltstack (&none, &old) != 0)
    return;
  if (old.ss_sp != stack)
    sigaltstack (&old, NULL);
  put_stack (stack);
}

/* Yama lets only ancestors look, and a child does not inherit an exception.
   Without Yama the call fails, and is not needed.  */

static void
admit_watcher (void)
{
  int saved_errno = errno;
  prctl (PR_SET_PTRACER, (unsigned long) watcher, 0UL, 0UL, 0UL);
  errno = saved_errno;
}

/* Other libraries' constructors may call into this one before its own.  */

static __attribute__ ((constructor)) void
start (void)
{
  if (next_sigaction != NULL)
    return;
  next_signal = dlsym (RTLD_NEXT, "signal");
  next_sysv_signal = dlsym (RTLD_NEXT, "__sysv_signal");
  next_pthread_create = dlsym (RTLD_NEXT, "pthread_create");
  next_sigaction = dlsym (RTLD_NEXT, "sigaction");

  /* The name of an abstract socket, which starts with the watcher's pid.  */
  const char *name = getenv ("GOMPD_WATCHER");
  if (name == NULL || strlen (name) >= sizeof address.sun_path
      || pthread_key_create (&stack_key, leave_stack) != 0)
    return;
  memcpy (address.sun_path + 1, name, strlen (name));
  address_size = offsetof (struct sockaddr_un, sun_path) + 1 + strlen (name);
  watcher = atoi (name);

  admit_watcher ();
  pthread_atfork (NULL, NULL, admit_watcher);
  char *stack = get_stack ();
  if (stack != NULL)
    use_stack (stack);
  for (int number = 1; number < NSIG; number++)
    adopt (number);
}

/* Keep another thread from turning a crash into a normal exit.  */

static __attribute__ ((destructor)) void
finish (void)
{
  wait_while_dying ();
}

/* What the program calls.  */

int
sigaction (int number, const struct sigaction *action, struct sigaction *old)
{
  start ();
  if (next_sigaction (number, action, old) != 0)
    return -1;
  if (old != NULL)
    disown (number, old);
  if (action != NULL)
    adopt (number);
  return 0;
}

/* Finish a call that has replaced OLD as the handler of signal NUMBER.  */

static sighandler_t
replaced (int number, sighandler_t old)
{
  struct sigaction action = { .sa_handler = old };
  disown (number, &action);
  adopt (number);
  return action.sa_handler;
}

sighandler_t
signal (int number, sighandler_t handler)
{
  start ();
  return replaced (number, next_signal (number, handler));
}

/* What "signal" means under -std=c99.  */

sighandler_t
__sysv_signal (int number, sighandler_t handler)
{
  start ();
  return replaced (number, next_sysv_signal (number, handler));
}

/* This lies at the start of the new thread's signal stack.  */
struct thread_start
{
  void *(*function) (void *);
  void *argument;
};

/* The tail call leaves no frame of ours on the thread's stack.  */

static void *
start_thread (void *stack)
{
  struct thread_start start = *(struct thread_start *) stack;
  use_stack (stack);
  return start.function (start.argument);
}

int
pthread_create (pthread_t *thread, const pthread_attr_t *attributes,
		void *(*function) (void *), void *argument)
{
  start ();
  void *stack = watcher != 0 ? get_stack () : NULL;
  if (stack == NULL)
    return next_pthread_create (thread, attributes, function, argument);
  *(struct thread_start *) stack = (struct thread_start){ function, argument };
  int error = next_pthread_create (thread, attributes, start_thread, stack);
  if (error != 0)
    put_stack (stack);
  return error;
}

/* AddressSanitizer would refuse to start behind a preloaded library.  */

const char *
__asan_default_options (void)
{
  return "verify_asan_link_order=0";
}
