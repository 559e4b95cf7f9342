/* One thread hits each probe once while another keeps changing the folder. */
#include "unit.h"
SEEN(cells, 1, 200000);
COUNTS(counts, 2, 2000);
USES_API;

static volatile int done;

static void *hit_all(void *unused) {
  volatile uint64_t *own = lane(counts);
  for (int probe = 0; probe < 200000; probe++) {
    cells[probe] = 1;
    own[probe / 100]++;
    for (volatile int spin = 0; spin < 100; spin++) {}
  }
  done = 1;
  return 0;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, hit_all, 0);
  for (int round = 0; !done; round++) assert(!metabol_set_directory(round % 2 ? "odd" : "even"));
  pthread_join(thread, 0);
  return metabol_set_directory("last");
}
