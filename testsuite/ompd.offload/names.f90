! Hangs with Fortran arrays mapped.
! SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

program names
  use iso_c_binding, only: c_int, c_long
  implicit none
  interface
    subroutine prctl(option, value) bind(c)
      import c_int, c_long
      integer(c_int), value :: option
      integer(c_long), value :: value
    end subroutine
  end interface
  integer(c_int), parameter :: set_ptracer = int(z'59616d61')
  real, allocatable :: field(:, :)
  integer :: line(10)

  call prctl(set_ptracer, -1_c_long)
  allocate (field(4, 5))
  !$omp target enter data map(alloc: field, line(3:6))
  print '(a)', 'hanging'
  flush (6)
  call sleep(600)
end program
