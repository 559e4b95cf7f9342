#!/bin/sh
# Arms with no instruction of their own share lines with arms that never run.
set -eu
$CXX $CFLAGS -std=c++20 *.cpp -o prog; ./prog
