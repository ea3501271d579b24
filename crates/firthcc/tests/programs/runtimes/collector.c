// A collector that moves every object at each allocation, and wrecks the old copy.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

struct object { struct object *next; long words[16]; struct object *moved; };
struct slot { int32_t return_address, base, offset; };
extern const struct slot __start_firth_stack_maps[], __stop_firth_stack_maps[];

enum { CAPACITY = 256, SPACES = 7 };
static struct object spaces[SPACES][CAPACITY], *space = spaces[0];
static int used, turn;

static struct object *move(struct object *old) {
    if (!old)
        return 0;
    if (((char *)old - (char *)spaces[(turn - 1) % SPACES]) % sizeof *old || old - spaces[(turn - 1) % SPACES] >= CAPACITY + 0u)
        abort();
    if (!old->moved) {
        space[used] = *old;
        old->moved = &space[used++];
    }
    return old->moved;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *unused) {
    for (const struct slot *row = __start_firth_stack_maps; row < __stop_firth_stack_maps; row++) {
        if ((uintptr_t)&row->return_address + row->return_address != _Unwind_GetIP(frame))
            continue;
        uintptr_t base = row->base < 0 ? _Unwind_GetCFA(frame) : _Unwind_GetGR(frame, row->base);
        struct object **slot = (struct object **)(base + row->offset);
        *slot = move(*slot);
    }
    return _URC_NO_REASON;
}

struct object *allocate(void) {
    struct object *old = space;
    space = spaces[++turn % SPACES], used = 0;
    _Unwind_Backtrace(visit, 0);
    for (int index = 0; index < used; index++)
        space[index].next = move(space[index].next);
    memset(old, 0xdd, sizeof spaces[0]);
    return memset(&space[used++], 0, sizeof *space);
}

void throw(void) {
    static struct _Unwind_Exception exception;
    allocate();
    _Unwind_RaiseException(&exception);
    abort();
}

long list(long length), derived(void), caught(void), nested(long depth), chosen(long which);

int main(void) { printf("%ld %ld %ld %ld %ld\n", list(200), derived(), caught(), nested(10), chosen(0) == 3 && chosen(1) == 4); }
