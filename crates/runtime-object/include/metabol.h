/* Lets a program choose its evidence folder and take snapshots of its evidence.
 *
 * Each function covers the executable and every shared library built with metabol. In a plain
 * build they do nothing, and there is nothing to link. They may be called from any thread, but not
 * from a signal handler, and they leave errno alone. */
#ifndef METABOL_H
#define METABOL_H

#include <stddef.h>
#include <stdint.h>
#ifdef __has_feature
#if __has_feature(memory_sanitizer)
#include <sanitizer/msan_interface.h>
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__clang__)
#define METABOL_UNWATCHED_ __attribute__((no_sanitize("coverage")))
#else
#define METABOL_UNWATCHED_
#endif

#if defined(__GNUC__) && defined(__ELF__)
#define METABOL_WEAK_ __attribute__((weak))
#define METABOL_INLINE_ static __inline__ __attribute__((unused))
int __metabol_api_set_directory(const char *) METABOL_WEAK_;
size_t __metabol_api_snapshot(void *, size_t) METABOL_WEAK_;
int __metabol_api_snapshot_file(const char *) METABOL_WEAK_;
#define METABOL_CALL_(name, arguments) (__metabol_api_##name ? __metabol_api_##name arguments : 0)
#elif defined(__clang__) && defined(__APPLE__)
/* Apple's linkers leave no symbol undefined, so these are defaults, which the runtime overrides. */
#define METABOL_WEAK_ __attribute__((weak, visibility("hidden"))) METABOL_UNWATCHED_
#define METABOL_INLINE_ static __inline__ __attribute__((unused))
METABOL_WEAK_ int __metabol_api_set_directory(const char *);
METABOL_WEAK_ size_t __metabol_api_snapshot(void *, size_t);
METABOL_WEAK_ int __metabol_api_snapshot_file(const char *);
int __metabol_api_set_directory(const char *path) { return (void)path, 0; }
size_t __metabol_api_snapshot(void *buffer, size_t size) { return (void)buffer, (void)size, 0; }
int __metabol_api_snapshot_file(const char *path) { return (void)path, 0; }
#define METABOL_CALL_(name, arguments) __metabol_api_##name arguments
#else
#define METABOL_INLINE_ static __inline
#define METABOL_CALL_(name, arguments) 0
#endif

/* Records in the folder `path` from now on, and moves the hits so far there. The folder is created
 * with its parents. Returns 0, or -1 if it cannot be used: recording then goes on where it was. */
METABOL_INLINE_ METABOL_UNWATCHED_ int metabol_set_directory(const char *path) {
  (void)path;
  return METABOL_CALL_(set_directory, (path));
}

/* Writes a snapshot to `buffer` and returns its size. A result above `capacity` means that it did
 * not fit: call again with that many bytes. `buffer` may be null if `capacity` is 0. A plain build
 * returns 0. */
METABOL_INLINE_ METABOL_UNWATCHED_ size_t metabol_snapshot(void *buffer, size_t capacity) {
  size_t size = METABOL_CALL_(snapshot, (buffer, capacity));
  (void)buffer;
  (void)capacity;
#ifdef __has_feature
#if __has_feature(memory_sanitizer)
  /* MemorySanitizer does not see the runtime's stores. */
  if (size <= capacity) __msan_unpoison(buffer, size);
#endif
#endif
  return size;
}

/* Writes a snapshot to the file `path`, which is replaced whole or not at all. Returns 0 or -1. */
METABOL_INLINE_ METABOL_UNWATCHED_ int metabol_snapshot_file(const char *path) {
  (void)path;
  return METABOL_CALL_(snapshot_file, (path));
}

/* Define this to hear of each site's first hit, in a build that asks for the callback. */
void metabol_first_hit(uint64_t id);

#undef METABOL_WEAK_
#undef METABOL_INLINE_
#undef METABOL_UNWATCHED_
#undef METABOL_CALL_

#ifdef __cplusplus
}
#endif

#endif
