/* A ring of waits over locks that live in every kind of place.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <array>
#include <memory>
#include <omp.h>
#include <vector>

namespace bank
{
struct Account
{
  double balance;
  omp_lock_t lock;
};

Account reserve[2][3];

template <typename Number> struct Ledger
{
  std::vector<Account> accounts;
  std::unique_ptr<Account> fees;
  Number total;

  __attribute__ ((noinline)) void
  settle (Account *branches, omp_lock_t *on_stack, omp_lock_t *in_array)
  {
    omp_lock_t *locks[]
	= { &reserve[1][2].lock, &accounts[5].lock, &fees->lock,
	    &branches[7].lock,	 on_stack,	    in_array };
#pragma omp parallel num_threads(6)
    {
      omp_set_lock (locks[omp_get_thread_num ()]);
#pragma omp barrier
      omp_set_lock (locks[(omp_get_thread_num () + 1) % 6]);
      total++;
    }
  }
};
}

int
main ()
{
  bank::Ledger<double> ledger{};
  ledger.accounts.resize (9);
  ledger.fees.reset (new bank::Account ());
  bank::Account *branches = new bank::Account[10]();
  omp_lock_t audit_lock;
  std::array<omp_lock_t, 4> stripes{};
  omp_init_lock (&audit_lock);
  ledger.settle (branches, &audit_lock, &stripes[2]);
  delete[] branches;
}
