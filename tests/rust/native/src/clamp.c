#include "clamp.h"

int clamp(int value) {
  if (value > 100)
    return complain(100); // dead
  return value; // live
}
