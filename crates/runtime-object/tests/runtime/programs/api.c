/* Follows its arguments: a digit hits that probe, and a word and its value call the header. */
#include "unit.h"
#ifdef PLAIN
static volatile char cells[10];
#else
SEEN(cells, 1, 10);
USES_API;
#endif

static void snapshot_through_memory(const char *path) {
  size_t capacity = metabol_snapshot(NULL, 0);
  void *bytes = malloc(capacity);
  size_t size = metabol_snapshot(bytes, capacity);
  assert(size <= capacity);
  FILE *file = fopen(path, "w");
  fwrite(bytes, 1, size, file);
  fclose(file);
  free(bytes);
}

int main(int count, char **arguments) {
  for (char **at = arguments + 1; *at; at++) {
    if (!strcmp(*at, "folder")) errno = 7, printf("%d ", metabol_set_directory(*++at) + errno - 7);
    else if (!strcmp(*at, "file")) printf("%d ", metabol_snapshot_file(*++at));
    else if (!strcmp(*at, "bytes")) snapshot_through_memory(*++at);
    else if (!strcmp(*at, "plugin"))
      ((void (*)(int))dlsym(dlopen("./plugin.so", RTLD_NOW), "hit"))(atoi(*++at));
    else cells[atoi(*at)] = 1;
  }
}
