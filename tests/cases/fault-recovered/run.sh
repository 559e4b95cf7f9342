#!/bin/sh
# A load and a division fault in blocks that make no call, and the program goes on to a clean exit.
# The division traps on x86-64.
set -eu
$CC $CFLAGS main.c -o prog
[ "$(./prog)" = recovered ]
