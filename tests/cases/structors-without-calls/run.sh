#!/bin/sh
# Clang calls the base's destructor for an empty one, and applies default member initialisers to
# constants and aggregates without a constructor.
set -eu
$CXX $CFLAGS main.cpp -o prog
out=$(./prog)
[ "$(echo $out)" = "40 5 base base base" ]
