#include <h.h>
int a();
int main(int c, char **) { return c > 3 ? inl(c) : a() != 2; }
