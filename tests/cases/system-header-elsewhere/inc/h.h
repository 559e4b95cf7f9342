inline int inl(int x) {
  return x + 1; // ran
}
