/* Runs arm64 Mach-O images on AArch64 Linux: loader [DYLIB...] EXECUTABLE.
 *
 * It does as much of dyld's work as the tests' programs need. They are linked with chained fixups,
 * and their imports are bound to earlier images or to libsystem.c. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LC_SYMTAB = 2, LC_SEGMENT_64 = 0x19, S_INIT_FUNC_OFFSETS = 0x16, PAGE = 0x4000 };
#define LC_MAIN 0x80000028
#define LC_DYLD_CHAINED_FIXUPS 0x80000034

struct command { uint32_t kind, size, words[4]; };
struct section { char names[32]; uint64_t address, size; uint32_t unused[4], flags, reserved[3]; };
struct segment {
  uint32_t kind, command_size;
  char name[16];
  uint64_t address, size, offset, file_size;
  uint32_t most_protection, protection, section_count, flags;
  struct section sections[];
};
struct symbol { uint32_t name; uint8_t kind, section; uint16_t description; uint64_t address; };
struct chains {
  uint32_t size;
  uint16_t page_size, format;
  uint64_t offset;
  uint32_t unused;
  uint16_t page_count, starts[];
};

static struct image { char *file, *header; uint64_t linked_at; } images[8];
static uint32_t image_count;

void *libsystem_symbol(const char *name);
uint32_t darwin__dyld_image_count(void) { return image_count; }
void *darwin__dyld_get_image_header(uint32_t index) { return images[index].header; }

static void fail(const char *what, const char *name) {
  fprintf(stderr, "loader: %s %s\n", what, name);
  exit(127);
}

/* The command of this kind that follows `after`, or the first. */
static void *next(struct image *image, uint32_t kind, void *after) {
  char *at = image->file + 32, *end = at + ((uint32_t *)image->file)[5];
  for (; at < end; at += ((struct command *)at)->size)
    if (((struct command *)at)->kind == kind && at > (char *)after) return at;
  return NULL;
}

#define EACH_SEGMENT(image) for (struct segment *it = NULL; (it = next(image, LC_SEGMENT_64, it));)

static void *resolve(const char *name) {
  for (struct image *image = images; image < images + image_count; image++) {
    uint32_t *table = ((struct command *)next(image, LC_SYMTAB, NULL))->words;
    struct symbol *symbols = (void *)(image->file + table[0]);
    for (uint32_t at = 0; at < table[1]; at++)
      if (symbols[at].kind == 0xf && !strcmp(image->file + table[2] + symbols[at].name, name))
        return image->header + (symbols[at].address - image->linked_at);
  }
  void *found = libsystem_symbol(name + 1);
  if (!found) fail("nothing defines", name);
  return found;
}

static void fix_up(struct image *image) {
  struct command *command = next(image, LC_DYLD_CHAINED_FIXUPS, NULL);
  char *data = image->file + command->words[0];
  uint32_t *header = (void *)data, *starts = (void *)(data + header[1]);
  uint32_t *imports = (void *)(data + header[2]);
  for (uint32_t segment = 1; segment <= starts[0]; segment++) {
    struct chains *chains = (void *)((char *)starts + starts[segment]);
    for (uint32_t page = 0; starts[segment] && page < chains->page_count; page++) {
      if (chains->starts[page] == 0xffff) continue;
      char *at = image->header + chains->offset + page * chains->page_size + chains->starts[page];
      for (uint64_t step = 1; step; at += 4 * step) {
        uint64_t link = *(uint64_t *)at, target = link & 0xfffffffff;
        step = link >> 51 & 0xfff;
        if (link >> 63)
          *(char **)at = (char *)resolve(data + header[3] + (imports[link & 0xffffff] >> 9)) +
                         (link >> 24 & 0xff);
        else
          *(char **)at = image->header + target - (chains->format == 2 ? image->linked_at : 0);
      }
    }
  }
}

static void load(const char *path) {
  struct image *image = &images[image_count++];
  int file = open(path, O_RDONLY);
  if (file < 0) fail("cannot open", path);
  image->file = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  uint64_t end = 0;
  EACH_SEGMENT(image) {
    if (!strcmp(it->name, "__TEXT")) image->linked_at = it->address;
    end = it->address + it->size - image->linked_at;
  }
  char *space = mmap(NULL, end + 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  image->header = space + -(uintptr_t)space % PAGE;
  EACH_SEGMENT(image)
    memcpy(image->header + it->address - image->linked_at, image->file + it->offset, it->file_size);
  fix_up(image);
  EACH_SEGMENT(image)
    if (it->protection)
      mprotect(image->header + it->address - image->linked_at, it->size, it->protection);
}

static void initialise(struct image *image) {
  EACH_SEGMENT(image)
    for (struct section *part = it->sections; part < it->sections + it->section_count; part++) {
      uint32_t *offsets = (void *)(image->header + part->address - image->linked_at);
      for (uint64_t at = 0; (part->flags & 0xff) == S_INIT_FUNC_OFFSETS && at < part->size / 4; at++)
        ((void (*)(void))(image->header + offsets[at]))();
    }
}

int main(int count, char **words) {
  setbuf(stdout, NULL);
  for (int at = 1; at < count; at++) load(words[at]);
  for (uint32_t at = 0; at < image_count; at++) initialise(&images[at]);
  struct image *program = &images[image_count - 1];
  char *entry = program->header + ((struct command *)next(program, LC_MAIN, NULL))->words[0];
  return ((int (*)(int, char **))entry)(1, words + count - 1);
}
