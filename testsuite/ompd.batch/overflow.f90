! The automatic array overflows a worker's stack, under gfortran's handler.
! SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

program overflow
  use omp_lib
  implicit none
  integer, pointer, volatile :: nowhere => null ()
  !$omp parallel num_threads(2)
  if (omp_get_thread_num () == 1) then
     if (command_argument_count () == 0) call smooth ()
     nowhere = 1
  end if
  !$omp end parallel
contains
  subroutine smooth ()
    real, volatile :: scratch(1000000)
    integer :: i
    do i = size (scratch), 1, -1
       scratch(i) = i
    end do
  end subroutine smooth
end program overflow
