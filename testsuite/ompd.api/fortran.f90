! Fortran: regions, tasks, and its own entry points for locks and ICVs.
! SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

program fortran
  use iso_c_binding
  use omp_lib
  implicit none

  ! From truth.h and omp-tools.h.
  integer(c_int), parameter :: generator_parallel = 1
  integer(c_int), parameter :: wait_lock = int(z'41')
  interface
    integer(c_int) function truth_region(line, generator) bind(c)
      import
      integer(c_int), value :: line, generator
    end function
    subroutine truth_region_ended(line, region) bind(c)
      import
      integer(c_int), value :: line, region
    end subroutine
    integer(c_int) function truth_task(line, origin) bind(c)
      import
      integer(c_int), value :: line, origin
    end function
    subroutine truth_leave(task) bind(c)
      import
      integer(c_int) :: task
    end subroutine
    integer(c_int64_t) function truth_await(line, region, number, state, &
                                            object) bind(c)
      import
      integer(c_int), value :: line, region, number, state
      type(c_ptr), value :: object
    end function
  end interface

  integer(omp_lock_kind), target :: lock
  integer(omp_nest_lock_kind), target :: nest_lock
  integer(c_int) :: outer, inner, member, child
  integer(c_int64_t) :: wait_id

  call omp_init_lock(lock)
  call omp_init_nest_lock(nest_lock)
  call omp_set_num_threads(2)
  call omp_set_max_active_levels(2)

  outer = truth_region(__LINE__, generator_parallel)
  !$omp parallel private(inner, member, child, wait_id)
  member = truth_task(__LINE__, outer)

  !$omp task
  child = truth_task(__LINE__, member)
  call truth_leave(child)
  !$omp end task

  inner = truth_region(__LINE__, generator_parallel)
  !$omp parallel private(child)
  child = truth_task(__LINE__, inner)
  call truth_leave(child)
  !$omp end parallel
  call truth_region_ended(__LINE__, inner)

  if (omp_get_thread_num() == 1) then
    call omp_set_lock(lock)
    call omp_set_nest_lock(nest_lock)
  end if
  !$omp barrier
  if (omp_get_thread_num() == 1) then
    wait_id = truth_await(__LINE__, outer, 0, wait_lock, c_loc(lock))
    call omp_unset_lock(lock)
  else
    call omp_set_lock(lock)
  end if
  !$omp barrier
  if (omp_get_thread_num() == 1) then
    ! The variable of a nest lock holds the lock's address.
    wait_id = truth_await(__LINE__, outer, 0, wait_lock, &
                          transfer(nest_lock, c_null_ptr))
    call omp_unset_nest_lock(nest_lock)
  else
    call omp_set_nest_lock(nest_lock)
  end if

  call truth_leave(member)
  !$omp end parallel
  call truth_region_ended(__LINE__, outer)
end program
