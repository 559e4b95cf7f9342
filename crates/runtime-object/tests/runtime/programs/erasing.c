/* Runs a hot probe in threads, in a child and under a timer signal, and a cold one once. Prints the
 * opcode of each. With an argument, it first forbids patching. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "unit.h"

/* Each function returns 0 only if the probe kept the registers. The stack is misaligned. */
__asm__(".macro probed name\n"
        "\\name:\n"
        ".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n mov $7, %\\r\n .endr\n"
        "movq %rax, %xmm0\n sub $3, %rsp\n"
        "\\name\\()_call: call __metabol_erase\n"
        "add $3, %rsp\n"
        ".irp r, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n add %\\r, %rax\n .endr\n"
        "movq %xmm0, %rcx\n lea -70(%rax,%rcx), %rax\n ret\n"
        ".endm\n"
        ".text\n probed hot\n probed cold");
HIDDEN long hot(void), cold(void);
extern HIDDEN volatile unsigned char hot_call[], cold_call[];

static void on_timer(int signal) { assert(!hot()); }

static void *spin(void *unused) {
  for (int round = 0; round < 300000; round++) assert(!hot());
  return 0;
}

static void forbid_patching(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mprotect, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET, PROT_EXEC, 0, 1),
      BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  assert(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  assert(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

int main(int count, char **arguments) {
  if (count > 1) forbid_patching();
  assert(!cold());
  signal(SIGALRM, on_timer);
  ualarm(100, 100);
  pthread_t threads[3];
  for (int at = 0; at < 3; at++) pthread_create(&threads[at], 0, spin, 0);
  int child = fork(), status = 0;
  spin(0);
  assert(errno == 0);
  if (!child) _exit(0);
  for (int at = 0; at < 3; at++) pthread_join(threads[at], 0);
  ualarm(0, 0);
  wait(&status);

  char line[512];
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps)) assert(!strstr(line, " rwx"));
  printf("%x %x", hot_call[0], cold_call[0]);
  return status != 0;
}
