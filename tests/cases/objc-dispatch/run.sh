#!/bin/sh
# Objective-C that no call names: +load, +initialize, selectors found by name, super, handlers of
# exceptions, and blocks that are copied to the heap and nested.
set -eu
$CC $CFLAGS -fobjc-runtime=gcc -fexceptions -fobjc-exceptions -w -c main.m
$CC $CFLAGS -fblocks -c counter.c
$CC $CFLAGS main.o counter.o -lobjc -lBlocksRuntime -o prog
out=$(./prog)
[ "$(echo $out)" = "load initialize child base caught finally 3" ]
