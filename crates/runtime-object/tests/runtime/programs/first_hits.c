/* Hits probe 3 before the start, then those that its arguments name. */
#include "unit.h"
ORDER(cells, 100, 4);

static volatile char gates[4];

static void hit(int probe) {
  if (gates[probe]) return;
  __metabol_record_order(&cells[probe]);
  __metabol_notify(&gates[probe], 100 + probe);
}

void metabol_first_hit(uint64_t id) {
  printf("%d ", (int)id);
  errno = EIO;
}

static int nothing(void) { return 0; }
static void *resolve(void) {
  hit(3);
  return nothing;
}
int resolved(void) __attribute__((ifunc("resolve")));

int main(int count, char **arguments) {
  for (int at = 1; at < count; at++) hit(atoi(arguments[at]));
  return errno + resolved();
}
