/* The least that SanitizerCoverage needs from a runtime. Nothing is written out. */
#include <stdbool.h>
#include <stdint.h>

void __sanitizer_cov_bool_flag_init(bool *start, bool *end) {}
void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *end) {}
void __sanitizer_cov_trace_pc_guard(uint32_t *guard) {
  if (!*guard) *guard = 1;
}
