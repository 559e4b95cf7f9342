#!/bin/sh
# One file takes a header through -isystem and runs its inline function; another takes it through -I.
set -eu
$CXX $CFLAGS -isystem inc -c a.cpp;  $CXX $CFLAGS -Iinc main.cpp a.o -o prog; ./prog
