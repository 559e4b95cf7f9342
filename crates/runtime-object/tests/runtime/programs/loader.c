/* Loads and unloads a plugin twenty times, and forks once it is gone. */
#include "unit.h"

static void use_plugin(int probe) {
  void *plugin = dlopen("./plugin.so", RTLD_NOW);
  ((void (*)(int))dlsym(plugin, "hit"))(probe);
  dlclose(plugin);
}

int main(void) {
  use_plugin(0);
  int before = mapping_count(), status;
  for (int round = 1; round < 20; round++) use_plugin(2);
  assert(mapping_count() == before);
  if (!fork()) _exit(0);
  wait(&status);
  return status != 0;
}
