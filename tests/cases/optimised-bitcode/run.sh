#!/bin/sh
# Bitcode arrives already optimised: a function is inlined, and statements are sunk into an idle arm.
set -eu
$PLAIN_CC -O2 -g -emit-llvm -c lib.c -o lib.bc
$CC $CFLAGS main.c lib.bc -o prog
[ "$(./prog)" = done ]
