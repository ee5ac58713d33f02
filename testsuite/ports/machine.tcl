# Set cpu, emulator and flags for the machine that make has named, and give
# whether its programs can be run and looked at here.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

set cpu [lindex [split $ompd(machine) -] 0]
if { $cpu eq "i686" } {
    # Its threads hang under qemu 7.2, and it needs no emulator.
    set emulator ""
} else {
    set emulator qemu-[string map {powerpc ppc} $cpu]
    if { ![ompd_require program:$emulator:qemu-user] } { return 0 }
}
if { ![ompd_require gdb] } { return 0 }
if { [auto_execok $ompd(fc)] eq "" } {
    set ompd(fc) ""
}

# Name the target's loader and libraries by their paths on this machine, so
# that neither qemu nor gdb needs a sysroot.
set libraries [file dirname [file normalize \
				 [exec $ompd(cc) -print-file-name=libc.so.6]]]
regexp {dynamic-linker (\S+)} [exec $ompd(cc) -### none.o 2>@1] -> loader
set flags [list -Wl,--disable-new-dtags,-rpath,$libraries \
	       -Wl,--dynamic-linker,/usr/$ompd(machine)$loader]

return 1
