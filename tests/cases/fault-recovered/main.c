#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

static sigjmp_buf back;
int *volatile nowhere;
volatile int zero;

static void recover(int number) {
  siglongjmp(back, number); // ran
}

__attribute__((noinline)) void peek(int wanted, int *from) {
  if (wanted) { // ran
    int seen = *from; // ran
    if (seen > wanted) // ran
      puts("more"); // dead
    else
      putchar('l'); // dead
  }
}

__attribute__((noinline)) void share(int total, int parts) {
  if (total) { // ran
    if (total / parts > 1) // ran
      puts("plenty"); // dead
    else
      putchar('s'); // dead
  }
}

int main(int argc, char **argv) {
  signal(SIGSEGV, recover); // ran
  signal(SIGFPE, recover); // ran
  if (sigsetjmp(back, 1) == 0) // ran
    peek(argc, nowhere); // ran
  if (sigsetjmp(back, 1) == 0) // ran
    share(argc + 6, zero); // ran
  puts("recovered"); // ran
}
