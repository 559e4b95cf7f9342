/* Preloaded, this makes writes to files fail with ENOSPC while the file $DISK_IS_FULL exists.
   Mounting a small file system would need rights that tests may not have. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static int is_full(int file) {
  struct stat status;
  int saved = errno;
  int full = file > 2 && !access(getenv("DISK_IS_FULL"), F_OK) && !fstat(file, &status) &&
             S_ISREG(status.st_mode);
  errno = full ? ENOSPC : saved;
  return full;
}

#define WRAP(name, parameters, arguments)                                      \
  ssize_t name parameters {                                                    \
    return is_full(file) ? -1 : ((__typeof__(&name))dlsym(RTLD_NEXT, #name)) arguments; \
  }

WRAP(write, (int file, const void *data, size_t size), (file, data, size))
WRAP(pwrite, (int file, const void *data, size_t size, off_t at), (file, data, size, at))
WRAP(pwrite64, (int file, const void *data, size_t size, off64_t at), (file, data, size, at))
WRAP(pwritev, (int file, const struct iovec *parts, int count, off_t at), (file, parts, count, at))
