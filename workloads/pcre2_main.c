/* Finds every match of each pattern, without the JIT: pcre2_main FILE PATTERN... */
#include <stdio.h>
#include <stdlib.h>
#include "pcre2.h"

int main(int argc, char **argv) {
  enum { LIMIT = 16 << 20 };
  FILE *file = argc > 2 ? fopen(argv[1], "rb") : NULL;
  if (!file) return 2;
  PCRE2_UCHAR *text = malloc(LIMIT);
  size_t size = fread(text, 1, LIMIT, file);
  for (int i = 2; i < argc; i++) {
    int status;
    size_t at, matches = 0, checksum = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)argv[i], PCRE2_ZERO_TERMINATED, 0, &status, &at, NULL);
    if (!code) return 1;
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(code, NULL);
    for (at = 0; (status = pcre2_match(code, text, size, at, PCRE2_NOTEMPTY, match, NULL)) > 0; matches++) {
      at = pcre2_get_ovector_pointer(match)[1];
      checksum = checksum * 31 + at;
    }
    if (status != PCRE2_ERROR_NOMATCH) return 1;
    printf("%zu %zx\n", matches, checksum);
    pcre2_match_data_free(match);
    pcre2_code_free(code);
  }
  return 0;
}
