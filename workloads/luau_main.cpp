// Compiles a script many times, then runs it once: luau_main SCRIPT TIMES
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include "Luau/Compiler.h"
#include "lua.h"
#include "lualib.h"

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  std::ifstream file(argv[1]);
  if (!file) return 2;
  std::string source(std::istreambuf_iterator<char>(file), {}), bytecode;
  Luau::CompileOptions options;
  options.optimizationLevel = 2;
  for (int left = std::atoi(argv[2]); left > 0; left--) bytecode = Luau::compile(source, options);
  unsigned checksum = 0;
  for (unsigned char byte : bytecode) checksum = checksum * 31 + byte;
  std::printf("%08x\n", checksum);

  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  lua_setsafeenv(state, LUA_GLOBALSINDEX, true);
  if (luau_load(state, "=script", bytecode.data(), bytecode.size(), 0) || lua_pcall(state, 0, 0, 0)) {
    std::fprintf(stderr, "%s\n", lua_tostring(state, -1));
    return 1;
  }
  lua_close(state);
  return 0;
}
