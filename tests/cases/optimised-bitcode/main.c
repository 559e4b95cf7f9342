void report(int amount, int verbose);

int main(int argc, char **argv) {
  report(argc, argc > 1); // ran
}
