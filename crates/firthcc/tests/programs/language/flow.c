void use(int), fill(int *);
int ask(void);
_Noreturn void die(void);
struct pair { int a, b; };

int wrong(int n) {
    int one_arm, summed, skipped, in_case, early, table[4];
    struct pair pair;
    use(early); // 'early' is read before it has a value [-Wuninitialized]
    fill(&early);
    use(pair.a); // [-Wuninitialized]
    for (int i = 0; i < n; i++) summed += i; // [-Wuninitialized]
    if (n) one_arm = 1;
    use(one_arm); // 'one_arm' has no value here on some paths [-Wmaybe-uninitialized]
    switch (n) { case 0: in_case = 1; break; default: break; }
    use(in_case); // [-Wmaybe-uninitialized]
    table[4] = 0; // the index 4 is outside an array of 4 elements [-Warray-bounds]
    fill(&table[4]);
    if (ask()) goto out;
    skipped = 1;
out:
    return skipped; // [-Wmaybe-uninitialized]
}

int right(int n) {
    const int always = 1;
    int related, tested, both, fatal, carried, constant, listed, revisited, in_loop, named;
    if (n) related = 1;
    if (n) use(related);
    if (n && (tested = ask())) use(tested);
    if (n) both = 1; else both = 2;
    use(both);
    if (n) fatal = 1; else die();
    use(fatal);
    for (int i = 0; i < n; i++) { if (i) use(carried); carried = i; }
    if (always) constant = 1;
    use(constant);
    switch (n) { case 0: listed = 1; break; case 1: listed = 2; break; }
    use(listed);
again:
    if (ask()) use(revisited);
    revisited = 1;
    if (ask()) goto again;
    for (;;) { if (ask()) goto out; in_loop = 1; }
out:
    (void)named;
    return in_loop;
}

int jumps_out(int n) {
    do { if (n) break; return 1; } while (ask());
} // [-Wreturn-type]

int never_falls_off(int n) {
    if (n) return 1;
    do { die(); } while (0);
}

_Noreturn void stop_now(void);
static void give_up(void) { stop_now(); }
struct handlers { void (*fail)(void) __attribute__((noreturn)); };
int after_helper(int valid) { int value; if (valid) value = 1; else give_up(); return value; }
int after_handler(struct handlers *handlers, int valid) { if (valid) return 1; handlers->fail(); }
int after_chain(int order) { int step; if (order < 0) step = 1; else if (order >= 0) step = 2; return step; }
int after_unused_arm(int first) { int step; if (first) step = 1; else if (sizeof step > 8) step = 2; return step; }
static const unsigned features = 1;
int switched_off(void) { int late; if (features & 2) late = ask(); return (features & 2) && ask() && late; }
