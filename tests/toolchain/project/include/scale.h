struct Result {
  int arch, sum;
};
Result add_scaled(int value, int factor);
extern "C" int number(const char *text);
