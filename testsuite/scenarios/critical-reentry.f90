! A routine called inside critical (logging) enters critical (logging) again.
! SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
module journal
  integer :: entries = 0
contains
  subroutine record ()
    !$omp critical (logging)
    entries = entries + 1
    !$omp end critical (logging)
  end subroutine
end module

program solver
  use journal
  !$omp parallel num_threads(3)
  !$omp critical (logging)
  call record ()
  !$omp end critical (logging)
  !$omp end parallel
  print *, entries
end program
