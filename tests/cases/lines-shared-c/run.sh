#!/bin/sh
# Jumps that macros hide, and other odd statements, share lines with arms that never run.
set -eu
$CC $CFLAGS *.c -o prog; ./prog
