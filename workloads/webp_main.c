/* Encodes and decodes a generated picture: webp_main lossy|lossless SIDE */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "src/webp/decode.h"
#include "src/webp/encode.h"

/* Gradients, rings, flat tiles and grain, so that the encoder has choices to make. */
static uint8_t *paint(int side) {
  uint8_t *picture = malloc(3 * side * side), *pixel = picture;
  unsigned seed = 1;
  for (int y = 0; y < side; y++)
    for (int x = 0; x < side; x++) {
      seed = seed * 1664525u + 1013904223u;
      int tile = (x / 90 + y / 70) % 3, grain = tile ? 0 : seed >> 28;
      *pixel++ = x * 200 / side + grain;
      *pixel++ = tile == 1 ? (x * x + y * y) / 300 : y * 200 / side + grain;
      *pixel++ = tile * 80 + grain;
    }
  return picture;
}

int main(int argc, char **argv) {
  int side = argc == 3 ? atoi(argv[2]) : 0;
  if (side < 1 || side > 8192) return 2;
  uint8_t *picture = paint(side), *packed;
  size_t length = strcmp(argv[1], "lossless")
                      ? WebPEncodeRGB(picture, side, side, 3 * side, 80, &packed)
                      : WebPEncodeLosslessRGB(picture, side, side, 3 * side, &packed);
  unsigned checksum = 0;
  for (int round = 0; round < 3; round++) {
    uint8_t *back = WebPDecodeRGB(packed, length, NULL, NULL);
    if (!back) return 1;
    for (int i = round; i < 3 * side * side; i += 3) checksum = checksum * 31 + back[i];
    WebPFree(back);
  }
  printf("%zu %08x\n", length, checksum);
  return 0;
}
