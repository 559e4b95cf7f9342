#include <stdio.h>

static inline int complain(int value) {
  puts("too large"); // dead
  return value;
}
