#include <stdio.h>

int triple(int n) {
  return n * 3; // ran
}

void report(int amount, int verbose) {
  int fee = triple(amount); // ran
  int share = fee / 7; // ran
  if (verbose) // ran
    printf("share %d\n", share); // dead
  puts("done"); // ran
}

void unused(void) {
  perror("unused"); // dead
}
