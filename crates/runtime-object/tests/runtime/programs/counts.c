/* Counts before the start, in waves of threads and on both sides of a fork, then dies. */
#include "unit.h"
COUNTS(counts, 1, 5);
SEEN(flags, 2, 2);
USES_API;

static int nothing(void) { return 0; }
static void *resolve(void) {
  if (counts[0] == 0) lane(counts)[0]++;
  return nothing;
}
int resolved(void) __attribute__((ifunc("resolve")));

static pthread_barrier_t together;

static void *work(void *unused) {
  volatile uint64_t *own = lane(counts);
  pthread_barrier_wait(&together);
  for (int round = 0; round < 100000; round++) own[1]++;
  return 0;
}

int main(int count, char **arguments) {
  int width = atoi(arguments[1]), waves = atoi(arguments[2]);
  volatile uint64_t *own = lane(counts);
  own[2] += 5 + resolved();
  flags[1] = 1;
  if (count > 3) assert(!metabol_set_directory(arguments[3]));
  pthread_t threads[width];
  pthread_barrier_init(&together, 0, width);
  while (waves--) {
    for (int at = 0; at < width; at++) assert(!pthread_create(&threads[at], 0, work, 0));
    for (int at = 0; at < width; at++) pthread_join(threads[at], 0);
  }
  int is_parent = fork();
  for (int round = 0; round < 10000000; round++) own[3]++;
  if (!is_parent) _exit(0);
  wait(0);
  metabol_snapshot_file("snapshot");
  raise(SIGKILL);
}
