extern "C" int puts(const char*);
int id(int x) { return x; }
void boom() { throw 1; }
struct G { ~G() { puts("g"); } }; // ran
int dflt(int a = id(3), // ran
         int b = 4) { return a + b; }
struct N {
  int a = id(1); // ran
  int b = 7; // ran
  N() {}
  N(int) {}
};
struct Agg {
  int a = 5; // ran
  int b = id(2); // ran
};
void unused() { Agg a; N n(1); dflt(); }
template <class T> int t(T v) {
  if constexpr (sizeof(T) == 1) puts("one");
  if (sizeof(T) == 1) puts("uno");
  static int s = T(3) + (sizeof(T) == 1 ? id(1) : 0);
  return v + s;
}
int (*keep)(char) = t<char>;
void unwind() {
  G g; // ran
  boom(); // ran
  puts("after"); }
int sw(int n) {
  switch (n) {
  case 1: case 2: if (n == 2) puts("two"); // ran
  case 3: break; case 4: puts("four"); // ran
  }
  switch (n) {
  case 1: {} break; case 5: puts("five"); // ran
  }
  while (true) { if (n) break; puts("x"); } // ran
  try { puts("t");
  } catch (...) { puts("c"); }
  if (n) { puts("a");
  } else { puts("b"); }
  int v = n ? // ran
     1 : id(2); // ran
  int w = n == 0 ? id(1)
     : 0; // ran
  bool z = n || // ran
     id(3); 
  int u = id(n == 0 ? id(4) :
     5); // ran
  if (n == 0)
    puts("zero"); else ; 
  return n == 1 ? v + w + z + u :
     id(9); 
}
int main(int c, char **) { dflt(); N n; Agg a{}; t(1); try { unwind(); } catch (int) {} sw(c); }
