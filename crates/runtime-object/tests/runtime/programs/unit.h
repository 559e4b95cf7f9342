/* Units and probes written by hand, as the pass would emit them. */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "metabol.h"

#define HIDDEN __attribute__((visibility("hidden")))

#define UNIT(type, name, id, probes, kind)                                                    \
  __asm__(".pushsection metabol_cells,\"aw\",@nobits\n.p2align 3\n"                           \
          ".weak " #name "\n.hidden " #name "\n" #name ": .zero " #probes " * 8\n"            \
          ".section metabol_units,\"aR\",@progbits\n.p2align 3\n"                             \
          ".quad " #id ", " #name " - .\n.long " #probes "\n.short " #kind ", 1\n.popsection"); \
  extern HIDDEN volatile type name[]
#define SEEN(name, id, probes) UNIT(char, name, id, probes, 0)
#define COUNTS(name, id, probes) UNIT(uint64_t, name, id, probes, 1)
#define ORDER(name, id, probes) UNIT(uint64_t, name, id, probes, 2)
#define USES_API __asm__(".globl __metabol_api_")

extern HIDDEN volatile char __metabol_started;
extern HIDDEN __thread __attribute__((tls_model("initial-exec"))) volatile intptr_t __metabol_lane;
HIDDEN intptr_t __metabol_claim_lane(void);
HIDDEN void __metabol_record_order(volatile uint64_t *);
HIDDEN void __metabol_notify(volatile char *, uint64_t);

static inline volatile uint64_t *lane(volatile uint64_t *cells) {
  intptr_t distance = 0;
  if (__metabol_started && !(distance = __metabol_lane)) distance = __metabol_claim_lane();
  return (volatile uint64_t *)((intptr_t)cells + distance);
}

static inline int mapping_count(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  int lines = 0;
  for (int c; (c = getc(maps)) != EOF;) lines += c == '\n';
  fclose(maps);
  return lines;
}
