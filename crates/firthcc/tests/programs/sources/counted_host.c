#include <dlfcn.h>
#include <signal.h>

void __gcov_dump(void);

static void *use_plugin(void)
{
    void *library = dlopen("./counted_plugin.so", RTLD_NOW); // 2
    ((void (*)(void))dlsym(library, "plugin"))();
    return library;
}

int main(void)
{
    dlclose(use_plugin());
    use_plugin();
    __gcov_dump();                              // 1
    raise(SIGKILL);
}
