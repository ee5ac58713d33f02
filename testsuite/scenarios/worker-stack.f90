! With OMP_STACKSIZE=1M the automatic array does not fit a worker's stack.
! SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
program solver
  real(8) :: total = 0
  !$omp parallel num_threads(2) reduction(+:total)
  total = total + integrate ()
  !$omp end parallel
  print *, total
contains
  real(8) function integrate ()
    real(8) :: scratch(2**18)
    integer :: i
    do i = size (scratch), 1, -1
      scratch(i) = i
    end do
    integrate = scratch(7)
  end function
end program
