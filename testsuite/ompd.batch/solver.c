/* An MPI job in which one rank may go wrong: "deadlock", "crash" or neither.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* The linters run where there may be no MPI.  */
#if __has_include(<mpi.h>)
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

#define ODD_RANK 5

static omp_lock_t halos[2];
static int *volatile nowhere;

static void
exchange (int side)
{
  omp_set_lock (&halos[side]);
#pragma omp barrier
  omp_set_lock (&halos[!side]);
}

static int
step (int rank, const char *fault)
{
  int sum = 0;
  if (rank == ODD_RANK && strcmp (fault, "deadlock") == 0)
#pragma omp parallel num_threads(2)
    exchange (omp_get_thread_num ());
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 0)
    MPI_Allreduce (&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

static void
relax (int rank, const char *fault)
{
#pragma omp parallel num_threads(2)
  if (rank == ODD_RANK && strcmp (fault, "crash") == 0
      && omp_get_thread_num () == 1)
    *nowhere = rank;
}

int
main (int argc, char **argv)
{
  int rank, provided;
  MPI_Init_thread (&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank (MPI_COMM_WORLD, &rank);
  omp_init_lock (&halos[0]);
  omp_init_lock (&halos[1]);
  MPI_Barrier (MPI_COMM_WORLD);
  relax (rank, argv[1]);
  printf ("rank %d has %d\n", rank, step (rank, argv[1]));
  return MPI_Finalize ();
}
#endif
