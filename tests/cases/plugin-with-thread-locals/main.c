#include <dlfcn.h>
#include <stdio.h>
int main(void) { if (!dlopen("./p.so", RTLD_NOW)) { fputs(dlerror(), stderr); return 1; } }
