#!/bin/sh
# Static functions are called before and after the kill, from one block.
set -eu
$CC $CFLAGS main.c -o prog
out=$(./prog) || true
[ "$out" = "before 128" ]
