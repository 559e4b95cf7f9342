extern "C" int puts(const char*);
auto twice = [](int x) { // ran
  return 2 * x; // ran
};
struct Cfg {
  int size = 40; // ran
  int depth = 2; // ran
};
Cfg global;
struct P {
  int x;
  constexpr
  P(int a)

  : x(a) {} // ran
};
constexpr int

spaced(int a) {
  return a + 1; // ran
}
#define CX constexpr
CX int viamacro(int a) {
  return a + 2;
}
template <class T = decltype(int{})> constexpr auto
// returns {a}
commented(T a) {
  return a; // ran
}
constexpr int outer(int a) {
  auto in = [](int b) {
    return b * 3; // ran
  };
  return in(a);
}
struct Q { int a;
  bool operator==(const Q &) const = default; // ran
};
constexpr bool same = Q{1} == Q{1};
constexpr int k = twice(2) + spaced(1) + viamacro(1) + commented(1) + outer(1);
P p(1);
int never(int n) { Cfg c; P q(n); return twice(n) + c.size + spaced(n) + viamacro(n) + commented(n) + outer(n) + (Q{n} == Q{2}); }
int main() { return k + global.size + same == 0; }
