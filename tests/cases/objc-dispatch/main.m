#include <stdio.h>

id class_createInstance(Class, size_t);
Class objc_getClass(const char *);
SEL sel_registerName(const char *);
void (*objc_msg_lookup(id, SEL))(id, SEL);
int count(int rounds);

@interface Base { Class isa; }
@end
@implementation Base
+ (void)load {
  puts("load"); // ran
}
+ (void)initialize {
  static int done;
  if (!done++)
    puts("initialize"); // ran
}
- (void)speak {
  puts("base"); // ran
  @throw self; // ran
}
@end

@interface Child : Base
@end
@implementation Child
- (void)speak {
  puts("child"); // ran
  [super speak]; // ran
}
@end

@implementation Child (Quiet)
- (void)whisper {
  puts("whisper"); // dead
}
+ (void)speak {
  puts("class method of the same name"); // dead
}
@end

int main(int argc, char **argv) {
  id child = class_createInstance(objc_getClass("Child"), 0);
  SEL selector = sel_registerName("speak");
  @try {
    objc_msg_lookup(child, selector)(child, selector); // ran
  } @catch (Base *thrown) {
    puts("caught"); // ran
  } @catch (id other) {
    puts("caught another"); // dead
  } @finally {
    puts("finally"); // ran
  }
  printf("%d\n", count(argc + 2)); // ran
  return 0;
}
