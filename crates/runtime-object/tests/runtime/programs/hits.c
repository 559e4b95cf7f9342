/* Hits probe 0 in an ifunc resolver, then follows its arguments: a digit hits that probe. */
#include "unit.h"
SEEN(cells, 1, 10);

/* It may share a page with the cells, but never their file. */
static volatile int private_to_process;

static int nothing(void) { return 0; }
static void *resolve(void) {
  cells[0] = 1;
  return nothing;
}
int resolved(void) __attribute__((ifunc("resolve")));

int main(int count, char **arguments) {
  assert(private_to_process++ == 0);
  /* The C library itself sets errno as it starts a set-uid program. */
  assert(errno == 0 || getuid() != geteuid());
  for (char **at = arguments + 1; *at; at++) {
    if (!strcmp(*at, "kill")) raise(SIGKILL);
    else if (!strcmp(*at, "exec")) execv(arguments[0], at);
    else if (!strcmp(*at, "fork")) {
      if (fork()) return wait(0), 0;
    } else if (!strcmp(*at, "wait")) puts("ready"), fflush(stdout), getchar();
    else if (!strcmp(*at, "descriptors")) printf("%d\n", open("/dev/null", O_RDONLY));
    else cells[atoi(*at)] = 1;
  }
  return resolved();
}
