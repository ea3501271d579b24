/* usage: program SCRIPT */
#include "input.h"
#include <janet.h>

int main(int argc, char **argv) {
    CHECK(argc == 2);
    janet_init();
    CHECK(janet_dostring(janet_core_env(NULL), read_input(argv[1], 1 << 20).bytes, argv[1], NULL) == 0);
    janet_deinit();
}
