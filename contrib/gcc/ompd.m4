dnl OMPD support, for libgomp's configure.ac.
dnl SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

AC_ARG_ENABLE([ompd],
  [AS_HELP_STRING([--disable-ompd],
    [leave out the OpenMP debugging interface and libgompd])])
AC_MSG_CHECKING([whether to support OMPD])
case "$enable_ompd,$host,$enable_shared,$enable_symvers" in
  no,*) ;;
  *,*-linux*,yes,gnu) enable_ompd=yes ;;
  yes,nvptx*-* | yes,amdgcn*-*) enable_ompd=device ;;
  *) enable_ompd=no ;;
esac
AC_MSG_RESULT([$enable_ompd])
if test $enable_ompd != no; then
  AC_DEFINE(LIBGOMP_OMPD, 1, [Define to 1 to support OMPD.])
fi
AM_CONDITIONAL([LIBGOMP_OMPD_DEVICE], [test $enable_ompd = device])
AM_CONDITIONAL([LIBGOMP_OMPD], [test $enable_ompd = yes])

# A debugger can load only the libgompd of the default multilib.
gompd_runtimedir='$(toolexeclibdir)'
if test -n "$with_multisubdir"; then
  if test $enable_version_specific_runtime_libs = yes; then
    gompd_runtimedir='$(toolexecdir)/$(gcc_version)'
  else
    gompd_default_cc=`echo " $CC" | sed 's/ -m[[^ ]]*//g'`
    gompd_runtimedir=${toolexeclibdir%/$multi_os_directory}
    gompd_runtimedir=$gompd_runtimedir/`$gompd_default_cc -print-multi-os-directory`
  fi
fi
AC_SUBST([gompd_runtimedir])

## Part: tool
# The gompd command goes in bindir, so it must be a program for this machine.
AM_CONDITIONAL([GOMPD_COMMAND],
  [test -z "$with_multisubdir" && test "${with_cross_host:-no}" = no])
