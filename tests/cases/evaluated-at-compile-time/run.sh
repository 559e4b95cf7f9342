#!/bin/sh
# The compiler evaluates a function whose machine code only an idle branch calls, and knows the
# result of another.
set -eu
$CXX $CFLAGS -std=c++17 main.cpp -o prog
[ "$(./prog)" = "10 42" ]
