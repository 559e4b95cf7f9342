#include <cstdio>

constexpr int
triangle(int n) {
  int sum = 0; // ran
  for (int i = 1; i <= n; i++) // ran
    sum += i; // ran
  return sum; // ran
}

__attribute__((const)) static int answer() {
  return 42; // ran
}

int main(int argc, char **) {
  constexpr int known = triangle(4);
  if (argc > 1) // ran
    std::printf("%d\n", triangle(argc)); // dead
  std::printf("%d %d\n", known, answer()); // ran
}
