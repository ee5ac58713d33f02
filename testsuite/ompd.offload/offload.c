/* A target region with serial code before and after a parallel loop.  A
   debugger stops at each of the three marks.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <stdio.h>

enum
{
  N = 1024
};
static float weights[N], signal_in[N], signal_out[N];

int
main (void)
{
  for (int i = 0; i < N; i++)
    weights[i] = 2, signal_in[i] = i;
#pragma omp target data map(to : weights)
#pragma omp target map(to : signal_in) map(from : signal_out)
  {
    float gain = weights[0]; /* before */
#pragma omp parallel for
    for (int i = 0; i < N; i++)
      signal_out[i] = gain * weights[i] * signal_in[i]; /* inside */
    signal_out[0] = gain;				/* after */
  }
  printf ("%g\n", signal_out[N - 1]);
  return signal_out[N - 1] != 4 * (N - 1);
}
