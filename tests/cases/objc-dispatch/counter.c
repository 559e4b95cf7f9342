#include <Block.h>
#include <stdio.h>

typedef int (^Counter)(void);

static Counter make_counter(void) {
  __block int total = 0; // ran
  Counter counter = ^{ // ran
    int (^step)(void) = ^{ // ran
      return ++total; // ran
    };
    if (total > 100)
      puts("overflow"); // dead
    return step(); // ran
  };
  return Block_copy(counter); // ran
}

int count(int rounds) {
  Counter counter = make_counter();
  int last = 0;
  while (rounds--)
    last = counter(); // ran
  Block_release(counter); // ran
  return last;
}
