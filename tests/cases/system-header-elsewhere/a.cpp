#include <h.h>
int a(){return inl(1);}
