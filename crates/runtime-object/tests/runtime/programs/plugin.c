#include "unit.h"
SEEN(plugin_cells, 2, 3);

void hit(int probe) { plugin_cells[probe] = 1; }
