/* The runtime, last part: when counts are saved, and what programs and instrumented code call. */

/* Images */

/* Passes the derived counters on to those of the arcs. The shares of one source are together. */
static void pass_shares(struct unit *unit)
{
    const struct share *shares = (const struct share *)unit->shares.start;
    uint64_t *counters = (uint64_t *)unit->all_counters.start, value = 0;
    for (size_t i = 0; i < unit->shares.size / sizeof *shares; i++) {
        if (i == 0 || shares[i].source != shares[i - 1].source)
            value = take(&counters[shares[i].source]);
        if (value != 0)
            __atomic_fetch_add(&counters[shares[i].target], value * shares[i].factor, __ATOMIC_RELAXED);
    }
}

static void save(struct image *image)
{
    uint64_t maximum = 0;
    for (struct unit *unit = image->units; unit; unit = unit->next) {
        pass_shares(unit);
        const uint64_t *arcs = (const uint64_t *)unit->arcs.start;
        for (size_t i = 0; i < unit->arcs.size / sizeof *arcs; i++)
            maximum = greater(arcs[i], maximum);
    }
    for (struct unit *unit = image->units; unit && !image->is_dumped; unit = unit->next)
        save_unit(unit, maximum);
}

static void flush(struct image *image)
{
    image->is_dumped = false;
    save(image);
}

static void dump(struct image *image)
{
    flush(image);
    image->is_dumped = true;
}

static void reset(struct image *image)
{
    for (struct unit *unit = image->units; unit; unit = unit->next) {
        clear_words(unit->arcs.start, greater(unit->arcs.size, unit->all_counters.size));
        clear_words(unit->values.start, unit->values.size);
    }
    image->is_dumped = false;
}

static void after_fork_in_child(void)
{
    process->holder = 0;
    reset(&this_image);
}

/* The process */

/* Blocks every signal, and returns those that were blocked before. */
static uint64_t lock(void)
{
    uint64_t all = UINT64_MAX, before;
    SYSTEM(SYS_rt_sigprocmask, SIG_BLOCK, &all, &before, sizeof all);
    int self = SYSTEM(SYS_getpid), waits = 0;
    for (int holder = 0; !__atomic_compare_exchange_n(&process->holder, &holder, self, false, __ATOMIC_ACQUIRE, 0);) {
        /* A child that no handler of fork has seen may have its parent's lock, and no thread that would free it.
         * The child of vfork shares the lock, so the holder gets some time. */
        static const struct timespec pause = {.tv_nsec = 1000000};
        SYSTEM(SYS_nanosleep, &pause);
        if (holder == self || ++waits % 2000 != 0)
            holder = 0;
    }
    return before;
}

static void unlock(uint64_t blocked)
{
    __atomic_store_n(&process->holder, 0, __ATOMIC_RELEASE);
    SYSTEM(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof blocked);
}

/* An executable comes first in every search. A library must ask, since a version script may have hidden the name. */
static struct process *find_process(void)
{
#ifndef FIRTH_PROFILE_IN_EXECUTABLE
#pragma weak dlsym
#pragma weak dlerror
    struct process *first = dlsym ? dlsym(RTLD_DEFAULT, "__firth_profile_process_3") : NULL;
    if (first)
        return first;
    if (dlerror)
        dlerror();
#endif
    return &__firth_profile_process_3;
}

__attribute__((constructor(100))) static void join_process(void)
{
    if (process)
        return;
    process = find_process();
    uint64_t blocked = lock();
    this_image.next = process->images;
    process->images = &this_image;
    unlock(blocked);
    ON_FORK(after_fork_in_child);
}

static void for_each_image(void (*action)(struct image *))
{
    join_process();
    uint64_t blocked = lock();
    for (struct image *image = process->images; image; image = image->next)
        action(image);
    unlock(blocked);
}

/* The action is the default again by now. The signal is blocked until the handler returns, and then ends the program. */
static void save_and_die(int number)
{
    for_each_image(save);
    SYSTEM(SYS_tgkill, SYSTEM(SYS_getpid), SYSTEM(SYS_gettid), number);
}

/* A signal that the program handles or ignores is left to it. */
static void replace_handlers(sighandler_t old, const struct sigaction *new)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGPIPE, SIGALRM,
                                SIGTERM, SIGXCPU};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction current;
        if (SET_ACTION(fatal[i], NULL, &current) == 0 && current.sa_handler == old)
            SET_ACTION(fatal[i], new, NULL);
    }
}

static const struct sigaction by_default = {.sa_handler = SIG_DFL};
static const struct sigaction saving = {.sa_handler = save_and_die, .sa_flags = SA_RESETHAND | SA_ONSTACK};

/* What the units of this image ask for. */
static uint64_t wishes;

/* Runs after the program's own destructors, at exit or when the library is unloaded. */
__attribute__((destructor(100))) static void leave_process(void)
{
    join_process();
    uint64_t blocked = lock();
    save(&this_image);
    struct image **link = &process->images;
    while (*link != &this_image)
        link = &(*link)->next;
    *link = this_image.next;
    if (wishes & SURVIVES_SIGNALS)
        replace_handlers(save_and_die, &by_default);
    unlock(blocked);
}

/* What instrumented code calls */

HIDDEN void __firth_profile_register_3(struct unit *unit)
{
    unit->next = this_image.units;
    __atomic_store_n(&this_image.units, unit, __ATOMIC_RELEASE);
    if (unit->wishes & ~wishes & SURVIVES_SIGNALS)
        replace_handlers(SIG_DFL, &saving);
    wishes |= unit->wishes;
}

HIDDEN void __firth_profile_save(void)
{
    for_each_image(save);
}

static void add(counter *to, uint64_t amount)
{
    if (wishes & HAS_THREADS)
        __atomic_fetch_add((uint64_t *)to, amount, __ATOMIC_RELAXED);
    else
        *to += amount;
}

/* Threads take turns at a table. One that waits too long goes ahead, for it may be a signal's handler that has
 * interrupted the holder. */
static void record(counter *table, size_t words, uint64_t value)
{
    enum { LOCKS = 61, PATIENCE = 100000 };
    static int locks[LOCKS];
    int *held = wishes & HAS_THREADS ? &locks[(uintptr_t)table % LOCKS] : NULL;
    for (int tries = 0; held && tries < PATIENCE && __atomic_exchange_n(held, 1, __ATOMIC_ACQUIRE); tries++)
        SYSTEM(SYS_sched_yield);
    table[0]++;
    tally(table, words, value, 1);
    if (held)
        __atomic_store_n(held, 0, __ATOMIC_RELEASE);
}

HIDDEN void __firth_profile_interval(counter *steps, uint64_t dividend, uint64_t divisor)
{
    add(&steps[dividend < divisor ? 0 : dividend - divisor < divisor ? 1 : 2], 1);
}

HIDDEN void __firth_profile_power_of_two(counter *answers, uint64_t value)
{
    add(&answers[value != 0 && (value & (value - 1)) == 0], 1);
}

HIDDEN void __firth_profile_single_value(counter *table, uint64_t value)
{
    record(table, VALUE_WORDS, value);
}

HIDDEN void __firth_profile_constant_delta(counter *table, uint64_t address)
{
    counter *latest = table + 1 + ENTRIES * VALUE_WORDS;
    if (*latest != 0)
        record(table, VALUE_WORDS, address - *latest);
    *latest = address;
}

HIDDEN void __firth_profile_indirect_call(counter *table, uint64_t address)
{
    record(table, CALLEE_WORDS, address);
}

HIDDEN void __firth_profile_average(counter *sums, uint64_t value)
{
    add(&sums[0], value);
    add(&sums[1], 1);
}

HIDDEN void __firth_profile_bitwise_or(counter *bits, uint64_t value)
{
    if (value & ~*bits)
        __atomic_fetch_or((uint64_t *)bits, value, __ATOMIC_RELAXED);
}

/* What programs call */

HIDDEN WEAK void __gcov_dump(void)
{
    for_each_image(dump);
}

HIDDEN WEAK void __gcov_reset(void)
{
    for_each_image(reset);
}

HIDDEN WEAK void __gcov_flush(void)
{
    for_each_image(flush);
}
