/* The notes that the copy of a process has beyond those of a core file.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_COPY_NOTES_H
#define GOMPD_COPY_NOTES_H

#define COPY_NOTE_OWNER "GOMPD"
/* The text of /proc/PID/maps, with a null at its end.  */
#define COPY_NOTE_MAPS 0x474f0001
/* The thread before it was left asleep.  In 64 bits, the mask of the registers
   that are known, by DWARF's numbers.  */
#define COPY_NOTE_KNOWN 0x474f0002

#endif /* GOMPD_COPY_NOTES_H */
