#!/bin/sh
# The compiler evaluates lambdas, defaulted comparisons and oddly laid out constexpr functions.
set -eu
$CXX $CFLAGS -std=c++20 *.cpp -o prog; ./prog
