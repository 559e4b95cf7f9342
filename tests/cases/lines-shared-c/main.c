#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <ucontext.h>
#include <signal.h>
#include <sys/wait.h>
static ucontext_t a, b; static char st[65536]; static volatile int n;
static void co(void) { for (;;) { if (n++) // ran
  puts("again"); // ran
  swapcontext(&b, &a); } } // ran
static void h(int s) { n += s; } // ran
static int go(int k) { static void *t[] = {&&x, &&y, &&z}; int v[k + 1]; v[k] = 1; goto *t[k];
x: puts("x"); // dead
y: puts("y"); // ran
  goto *t[k + 1]; // ran
z: return v[k]; // ran
}
static int tab(int k) { switch (k) {
  case 0: return 4;
  case 1: return 9; // ran
  case 2: return 11;
  default: return 3; } }
#define RET(x) return x
#define LEAVE break
static void m(int k) { for (;;) { if (!k)
    puts("k"); else LEAVE; // ran
  }
  if (k == 0)
    puts("a"); else RET(); // ran
  puts("z");
}
int main(int c, char **v) {
  getcontext(&b); b.uc_stack.ss_sp = st; b.uc_stack.ss_size = sizeof st; makecontext(&b, co, 0);
  for (int i = 0; i < 999; i++) swapcontext(&a, &b);
  signal(SIGUSR1, h); raise(SIGUSR1);
  if (!vfork())
    _exit(0); // ran
  wait(0); // ran
  m(c); return go(c) + tab(c) != 10;
}
