! A ring of waits over Fortran's kinds of lock variable.
! SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
module mesh
  use omp_lib
  type cell
    real :: mass
    integer(omp_lock_kind) :: guard
  end type
  integer(omp_lock_kind) :: edges(3, 4)
  type(cell), allocatable :: cells(:)
contains
  subroutine relax ()
    integer(omp_nest_lock_kind) :: journal
    call omp_init_nest_lock (journal)
    call omp_init_lock (edges(2, 3))
    call omp_init_lock (cells(5)%guard)
    !$omp parallel num_threads(3)
    if (omp_get_thread_num () == 0) call omp_set_lock (edges(2, 3))
    if (omp_get_thread_num () == 1) call omp_set_lock (cells(5)%guard)
    if (omp_get_thread_num () == 2) call omp_set_nest_lock (journal)
    !$omp barrier
    if (omp_get_thread_num () == 2) call omp_set_lock (edges(2, 3))
    if (omp_get_thread_num () == 0) call omp_set_lock (cells(5)%guard)
    if (omp_get_thread_num () == 1) call omp_set_nest_lock (journal)
    !$omp end parallel
  end subroutine
end module

program solver
  use mesh
  allocate (cells(8))
  call relax ()
end program
