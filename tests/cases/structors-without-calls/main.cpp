#include <cstdio>

struct Base {
  virtual ~Base();
};
Base::~Base() { std::puts("base"); } // ran

struct Outside : Base {
  ~Outside() override;
};
Outside::~Outside() {} // ran

struct Inside : Base {
  ~Inside() override {} // ran
};

struct Defaulted : Base {
  ~Defaulted() override = default; // ran
};

struct Idle : Base {
  ~Idle() override;
};
Idle::~Idle() { std::puts("idle"); } // dead

struct Limits {
  int size = 40; // ran
};
Limits limits;

struct Point {
  int x = 5; // ran
};

int never() {
  Limits other; // dead
  Point point;
  return other.size + point.x;
}

int main() {
  Outside outside;
  Inside inside;
  Defaulted defaulted;
  Point point{};
  std::printf("%d %d\n", limits.size, point.x);
}
