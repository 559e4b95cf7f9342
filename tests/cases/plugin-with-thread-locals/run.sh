#!/bin/sh
# A plugin has more thread-local data than the loader's static reserve holds.
set -eu
$CC $CFLAGS -shared -fPIC p.c -o p.so; $CC $CFLAGS main.c -o prog; ./prog
