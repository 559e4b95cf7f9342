#include <signal.h>
#include <stdio.h>

__attribute__((noinline)) static void before(int n) {
  dprintf(1, "before %d\n", n); // ran
}

__attribute__((noinline)) static void after(int n) {
  dprintf(1, "after %d\n", n); // dead
}

static void inlined_after(int n) {
  dprintf(1, "inlined %d\n", n); // dead
}

// A leaf keeps its locals below the stack pointer, where a probe's call would overwrite them.
__attribute__((noinline)) int leaf(int n) {
  volatile int slots[8] = {1, 2, 3, 4, 5, 6, 7, 8}; // ran
  if (__builtin_expect(n == 1, 0)) { // ran
    slots[n] += slots[0] * 3; // ran
    slots[n + 1] += slots[7] * 5; // ran
    slots[n + 2] += slots[6] * 7; // ran
  }
  int sum = 0; // ran
  for (int i = 0; i < 8; i++) // ran
    sum += slots[i]; // ran
  return sum; // ran
}

int main(int argc, char **argv) {
  before(leaf(argc)); // ran
  raise(SIGKILL); // ran
  inlined_after(argc);
  after(argc);
}
