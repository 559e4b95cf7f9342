/* The part of libSystem that the runtime and the tests' programs import, on top of glibc.
 *
 * Each function takes Darwin's numbers and layouts. $SANDBOX names the one folder in which a
 * sandboxed process could write. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Darwin passes variable arguments on the stack, where Linux has its ninth argument. */
#define UNUSED(n) long unused##n __attribute__((unused))

struct darwin_stat {
  int32_t device;
  uint16_t mode, links;
  uint64_t inode;
  uint32_t owner, group;
  int32_t special;
  struct timespec times[4];
  int64_t size, blocks;
  int32_t block_size, flags, generation, spare;
  int64_t more_spare[2];
};

struct darwin_fstore { uint32_t flags; int32_t position_mode; int64_t offset, length, allocated; };

/* qemu-user cannot alias pages, so each shared mapping keeps a descriptor to be mapped again. */
static struct backing { char *start; size_t size; int file; off_t offset; } backings[256];
static int backing_count;

uint32_t darwin_mach_task_self_ = 0x103;

int *darwin___error(void) { return &errno; }
int darwin_issetugid(void) { return getenv("SET_UID") != NULL; }
uint32_t darwin_arc4random(void) { return arc4random(); }
int darwin_pthread_sigmask(int how, const uint32_t *mask, uint32_t *old) {
  static uint32_t current;
  if (how != 3) abort();
  *old = current;
  current = *mask;
  return 0;
}

int darwin_access(const char *path, int mode) {
  return getenv("SANDBOX") ? (errno = EPERM, -1) : access(path, mode);
}

size_t darwin_confstr(int name, char *buffer, size_t size) {
  return name == 65538 ? snprintf(buffer, size, "%s/", getenv("SANDBOX")) + 1 : 0;
}

int darwin_openat(int folder, const char *path, int flags, UNUSED(3), UNUSED(4), UNUSED(5),
                  UNUSED(6), UNUSED(7), int mode) {
  static const int pairs[][2] = {
      {2, O_RDWR},      {4, O_NONBLOCK}, {8, O_APPEND},       {0x100, O_NOFOLLOW},
      {0x200, O_CREAT}, {0x800, O_EXCL}, {0x20000, O_NOCTTY}, {0x100000, O_DIRECTORY},
      {0x1000000, O_CLOEXEC}};
  int translated = 0;
  for (size_t at = 0; at < sizeof pairs / sizeof *pairs; at++)
    if (flags & pairs[at][0]) translated |= pairs[at][1], flags &= ~pairs[at][0];
  if (flags) abort();
  return openat(folder == -2 ? AT_FDCWD : folder, path, translated, mode);
}

int darwin_fcntl(int file, int command, UNUSED(2), UNUSED(3), UNUSED(4), UNUSED(5), UNUSED(6),
                 UNUSED(7), struct darwin_fstore *request) {
  if (command != 42) return errno = EINVAL, -1;
  if (request->position_mode != 3 || request->length <= 0) abort();
  return fallocate(file, FALLOC_FL_KEEP_SIZE, 0, request->length);
}

static int translate(int result, const struct stat *from, struct darwin_stat *to) {
  *to = (struct darwin_stat){
      .mode = from->st_mode, .links = from->st_nlink, .owner = from->st_uid, .size = from->st_size};
  return result;
}

int darwin_fstat(int file, struct darwin_stat *status) {
  struct stat own = {0};
  return translate(fstat(file, &own), &own, status);
}

int darwin_lstat(const char *path, struct darwin_stat *status) {
  struct stat own = {0};
  return translate(lstat(path, &own), &own, status);
}

static void *map_shared(char *start, size_t size, int file, off_t offset) {
  int flags = MAP_SHARED | (start ? MAP_FIXED : 0);
  start = mmap(start, size, PROT_READ | PROT_WRITE, flags, file, offset);
  backings[backing_count++] = (struct backing){start, size, file, offset};
  return start;
}

void *darwin_mmap(char *start, size_t size, int protection, int flags, int file, off_t offset) {
  int is_fixed = flags & 0x10, is_anonymous = flags & 0x1000;
  if (protection != 3 || (flags & ~0x1010) != 1) abort();
  if (((uintptr_t)start | offset) % 0x4000) return errno = EINVAL, MAP_FAILED;
  file = is_anonymous ? memfd_create("anonymous", 0) : dup(file);
  if (is_anonymous && ftruncate(file, size)) abort();
  return map_shared(is_fixed ? start : NULL, size, file, offset);
}

int darwin_vm_remap(uint32_t task, char **start, size_t size, size_t mask, int flags,
                    uint32_t source_task, char *source, int copy, int *now, int *most,
                    uint32_t inheritance) {
  if (task != darwin_mach_task_self_ || source_task != task) abort();
  if (mask || flags != 0x4000 || copy || inheritance) abort();
  *now = *most = 3;
  for (struct backing *it = backings + backing_count; it-- > backings;)
    if (source >= it->start && source + size <= it->start + it->size)
      return map_shared(*start, size, it->file, it->offset + (source - it->start)) == MAP_FAILED;
  return 1;
}

void *libsystem_symbol(const char *name) {
  static const char alike[] =
      " abort bzero chmod close fchmod ftruncate getcwd getenv geteuid gethostname getpid getrlimit"
      " memcpy memset mkdir munmap pread puts raise rename time unlink usleep write ";
  char text[256];
  snprintf(text, sizeof text, " %s ", name);
  if (strstr(alike, text)) return dlsym(RTLD_DEFAULT, name);
  snprintf(text, sizeof text, "darwin_%s", name);
  return dlsym(RTLD_DEFAULT, text);
}
