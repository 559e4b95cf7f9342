#include "unit.h"
COUNTS(plugin_cells, 2, 3);

void hit(int probe) { lane(plugin_cells)[probe]++; }
