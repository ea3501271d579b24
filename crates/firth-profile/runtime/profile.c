/* The runtime of coverage and profiling: it adds a process's counters to the .gcda files.
 *
 * Saving moves counts: each counter is swapped with zero as it is added to its file, and the child
 * of a fork starts from zero, so every event is saved once however often the process saves.
 *
 * A file is never changed in place. Under a lock on its directory, the sums go into a new file that
 * then takes the old one's name, so a kill or a full disk leaves the earlier counts whole.
 *
 * Saving may happen in a signal handler or in the child of vfork, so it uses neither malloc nor
 * stdio. Each executable and shared library has its own copy of this file.
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define HIDDEN __attribute__((visibility("hidden")))
#define WEAK __attribute__((weak))

/* A static program, or one for a C library that keeps these in libdl, does without them. */
#pragma weak dlsym
#pragma weak dlerror

struct bytes {
    char *start;
    size_t size;
};

/* Optimized code counts in derived counters, each of which stands for a sum of others. */
struct share {
    uint32_t source, target;
    int32_t factor;
};

/* One instrumented object file. The compiler fills in all but the last two fields. */
struct unit {
    uint64_t survives_signals;
    struct bytes path;
    struct bytes blank; /* the file of a program that has not run: its counters are left out */
    struct bytes arcs;
    struct bytes values;
    struct bytes callees;
    struct bytes all_counters; /* if there are shares: the arcs' counters, and then the derived ones */
    struct bytes shares;
    struct unit *next;
    uint64_t run_is_counted;
};

/* One executable or shared library. */
struct image {
    struct image *next;
    struct unit *units;
    bool is_dumped; /* __gcov_dump ended the measurement, and no __gcov_reset has started another */
};

/* All copies of the runtime share the first of these that the dynamic linker finds. */
struct process {
    struct image *images;
    int is_locked;
} __firth_profile_process_3;

static struct process *process;
static struct image this_image;

/* Paths */

/* Text that is too long has a length of PATH_MAX. */
struct path {
    size_t length;
    char text[PATH_MAX];
};

static void append_part(struct path *path, const char *text, size_t length)
{
    if (path->length + length >= PATH_MAX) {
        path->length = PATH_MAX;
        return;
    }
    memcpy(path->text + path->length, text, length);
    path->length += length;
    path->text[path->length] = '\0';
}

static void append(struct path *path, const char *text)
{
    append_part(path, text, strlen(text));
}

static void append_number(struct path *path, unsigned number)
{
    if (number >= 10)
        append_number(path, number / 10);
    append_part(path, &"0123456789"[number % 10], 1);
}

/* Appends `text` with the process's id for %p, and a variable's value for %q{NAME}. */
static void append_expanded(struct path *path, const char *text)
{
    while (*text) {
        char name[256] = "";
        const char *brace = strncmp(text, "%q{", 3) == 0 ? strchr(text, '}') : NULL;
        if (strncmp(text, "%p", 2) == 0) {
            append_number(path, getpid());
            text += 2;
        } else if (brace && brace - text < (ptrdiff_t)sizeof name) {
            const char *value = getenv(memcpy(name, text + 3, brace - text - 3));
            append(path, value ? value : "");
            text = brace + 1;
        } else {
            append_part(path, text++, 1);
        }
    }
}

/* Where the file goes: GCOV_PREFIX takes the place of the first GCOV_PREFIX_STRIP directories. */
static void locate(struct path *path, const char *name)
{
    const char *prefix = getenv("GCOV_PREFIX"), *strip = getenv("GCOV_PREFIX_STRIP");
    int levels = strip ? atoi(strip) : 0;
    path->length = 0;
    append(path, "");
    if (prefix && *prefix)
        append_expanded(path, prefix);
    else if (levels > 0 || *name != '/')
        append(path, ".");
    for (; levels > 0 && strchr(name + 1, '/'); levels--)
        name = strchr(name + 1, '/');
    if (*name != '/')
        append(path, "/");
    append_expanded(path, name);
}

static void complain(const char *path, const char *what, const char *reason)
{
    static struct path message;
    const char *parts[] = {"firth: profile: ", path, ": ", what, ": ", reason, "\n"};
    message.length = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        append(&message, parts[i]);
    write(STDERR_FILENO, message.text, strlen(message.text));
}

/* Opens the directory of the file `path`, and makes it and its parents if need be. */
static int open_directory_of(char *path)
{
    char *last_slash = strrchr(path, '/');
    char after = last_slash[1];
    last_slash[1] = '\0';
    if (access(path, F_OK) != 0) {
        for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(path, 0777);
        }
    }
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    last_slash[1] = after;
    return directory;
}

/* Histograms. The compiler's histogram.rs says what their counters mean, and has the same rules. */

enum {
    ARC_COUNTERS = 0x01a10000,
    INTERVAL = 0x01a30000,
    POWER_OF_TWO = 0x01a50000,
    SINGLE_VALUE = 0x01a70000,
    INDIRECT_CALL = 0x01a90000,
    AVERAGE = 0x01ab0000,
    BITWISE_OR = 0x01ad0000,
    CONSTANT_DELTA = 0x01f10000,
};

/* A table has a total, and then entries that start with a count and a value. */
enum { ENTRIES = 4, VALUE_WORDS = 2, CALLEE_WORDS = 8 };

/* In a file, counters are aligned to only four bytes. */
typedef uint64_t counter __attribute__((aligned(4), may_alias));

/* A function that a pointer may lead to. All but its address goes into an entry. */
struct callee {
    uint64_t address, identity;
    char name[8 * (CALLEE_WORDS - 2)];
};

/* The number of counters in each histogram of a record, or zero if it holds none. */
static size_t width_of(uint32_t tag)
{
    switch (tag) {
    case ARC_COUNTERS: case INTERVAL: case POWER_OF_TWO: case AVERAGE: case BITWISE_OR: return 1;
    case SINGLE_VALUE: return 1 + ENTRIES * VALUE_WORDS;
    case CONSTANT_DELTA: return 2 + ENTRIES * VALUE_WORDS;
    case INDIRECT_CALL: return 1 + ENTRIES * CALLEE_WORDS;
    default: return 0;
    }
}

/* Counts `value` so many times. Returns its entry if that is new. Threads that race here only lose counts. */
static counter *tally(counter *table, size_t words, uint64_t value, uint64_t count)
{
    counter *first = table + 1, *end = first + ENTRIES * words, *rarest = first;
    for (counter *entry = first; entry < end; entry += words) {
        if (entry[1] == value && entry[0] > 0) {
            entry[0] += count;
            return NULL;
        }
        rarest = entry[0] < rarest[0] ? entry : rarest;
    }
    uint64_t cancelled = rarest[0] < count ? rarest[0] : count;
    for (counter *entry = first; entry < end; entry += words) {
        uint64_t old = entry[0];
        entry[0] = old > cancelled ? old - cancelled : 0;
    }
    if (count == cancelled)
        return NULL;
    rarest[0] = count - cancelled;
    rarest[1] = value;
    return rarest;
}

static void add_histogram(uint32_t tag, counter *to, const counter *from)
{
    size_t words = tag == INDIRECT_CALL ? CALLEE_WORDS : VALUE_WORDS;
    *to = tag == BITWISE_OR ? *to | *from : *to + *from;
    for (size_t i = 0; i < ENTRIES && width_of(tag) > 1; i++) {
        const counter *old = from + 1 + i * words;
        counter *new = tally(to, words, old[1], old[0]);
        if (new)
            memcpy(new + 2, old + 2, (words - 2) * sizeof *new);
    }
}

/* Addresses differ from run to run, so a file has each callee's identity and name, or zeros if it has none. */
static void identify(counter *entry)
{
    uint64_t address = entry[1];
    entry[1] = 0;
    for (struct image *image = process->images; image && entry[0] > 0; image = image->next) {
        for (struct unit *unit = image->units; unit; unit = unit->next) {
            const struct callee *callees = (const struct callee *)unit->callees.start;
            for (size_t i = 0; i < unit->callees.size / sizeof *callees; i++) {
                if (callees[i].address == address) {
                    memcpy(entry + 1, &callees[i].identity, sizeof *callees - sizeof address);
                    return;
                }
            }
        }
    }
}

/* Makes a histogram that was taken from memory fit for a file. */
static void settle(uint32_t tag, counter *histogram)
{
    if (tag == CONSTANT_DELTA)
        histogram[width_of(tag) - 1] = 0;
    for (size_t i = 0; i < ENTRIES && tag == INDIRECT_CALL; i++)
        identify(histogram + 1 + i * CALLEE_WORDS);
}

/* The contents of a file */

enum { HEADER_SIZE = 16 };

/* The summary is the first record. */
struct summary {
    uint32_t tag, length, runs, sum_of_maxima;
};

/* A negative length stands for that many zero bytes. A zero tag, with no length, ends the file. */
struct record {
    uint32_t tag;
    int32_t length;
};

#define FIRST_RECORD (HEADER_SIZE + sizeof(struct summary))

static struct record record_at(const char *at)
{
    struct record record = {0};
    memcpy(&record.tag, at, sizeof record.tag);
    if (record.tag)
        memcpy(&record, at, sizeof record);
    return record;
}

static size_t size_of(struct record record)
{
    return sizeof record + (record.length > 0 ? record.length : 0);
}

static uint32_t saturate(uint64_t sum)
{
    return sum < UINT32_MAX ? sum : UINT32_MAX;
}

/* Signed, since a derived count may be below zero for a while. */
static int64_t greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Swaps a counter with zero. Most are zero already, and their pages need not be written. */
static uint64_t take(uint64_t *from)
{
    return __atomic_load_n(from, __ATOMIC_RELAXED) ? __atomic_exchange_n(from, 0, __ATOMIC_RELAXED) : 0;
}

/* Moves the unit's counters into `out`, as a whole file. No counter exceeds the summary's maximum,
 * though other threads may have counted on since `maximum` was found. */
static void take_counts(struct unit *unit, uint64_t maximum, char *out)
{
    struct summary *summary = (struct summary *)(out + HEADER_SIZE);
    const char *in = unit->blank.start + FIRST_RECORD;
    uint64_t *arcs = (uint64_t *)unit->arcs.start, *values = (uint64_t *)unit->values.start;
    out = mempcpy(out, unit->blank.start, FIRST_RECORD);
    for (struct record record; (record = record_at(in)).tag; in += size_of(record)) {
        size_t width = width_of(record.tag);
        if (width == 0) {
            out = mempcpy(out, in, size_of(record));
            continue;
        }
        counter *taken = mempcpy(out, &(struct record){record.tag, -record.length}, sizeof record);
        size_t count = -record.length / sizeof *taken;
        for (size_t i = 0; i < count; i++) {
            taken[i] = take(record.tag == ARC_COUNTERS ? arcs++ : values++);
            if (record.tag == ARC_COUNTERS)
                maximum = greater(taken[i], maximum);
        }
        for (size_t i = 0; i < count; i += width)
            settle(record.tag, taken + i);
        out = (char *)(taken + count);
    }
    summary->runs = !unit->run_is_counted;
    summary->sum_of_maxima = saturate(maximum);
    unit->run_is_counted = true;
}

/* A save that interrupts a function can catch its derived counters halfway, and derive a count below zero. That goes
 * back to memory, where the rest of the function makes up for it. */
static void put_back_deficits(struct unit *unit, char *file)
{
    uint64_t *arcs = (uint64_t *)unit->arcs.start;
    file += FIRST_RECORD;
    for (struct record record; (record = record_at(file)).tag; file += size_of(record)) {
        counter *sums = (counter *)(file + sizeof record);
        for (size_t i = 0; record.tag == ARC_COUNTERS && i < record.length / sizeof *sums; i++, arcs++) {
            if ((int64_t)sums[i] < 0) {
                __atomic_fetch_add(arcs, sums[i], __ATOMIC_RELAXED);
                sums[i] = 0;
            }
        }
    }
}

/* Tells whether the `old` file has the records of the `new` one, and adds its counters if asked. */
static bool match_records(char *new, struct bytes old, bool add)
{
    size_t offset = FIRST_RECORD;
    new += FIRST_RECORD;
    for (struct record record; (record = record_at(new)).tag; new += size_of(record)) {
        if (offset + sizeof record > old.size)
            return false;
        const char *at = old.start + offset;
        struct record other = record_at(at);
        offset += size_of(other);
        if (offset > old.size || other.tag != record.tag)
            return false;
        size_t width = width_of(record.tag);
        if (width > 0 && other.length == -record.length)
            continue;
        if (other.length != record.length || (width == 0 && memcmp(at, new, size_of(record)) != 0))
            return false;
        for (size_t i = 0; add && width > 0 && i < record.length / sizeof(counter); i += width)
            add_histogram(record.tag, (counter *)(new + sizeof record) + i, (const counter *)(at + sizeof record) + i);
    }
    return true;
}

/* Adds the counts of `old` to `new`, unless they are of another build or damaged. */
static void merge(char *new, struct bytes old, const char *path)
{
    if (old.size >= HEADER_SIZE && memcmp(new, old.start, HEADER_SIZE) != 0)
        return;
    if (!match_records(new, old, false)) {
        complain(path, "starting afresh", "the file is truncated or corrupt");
        return;
    }
    match_records(new, old, true);
    struct summary *sum = (struct summary *)(new + HEADER_SIZE), *earlier = (struct summary *)(old.start + HEADER_SIZE);
    sum->runs = saturate((uint64_t)sum->runs + earlier->runs);
    sum->sum_of_maxima = saturate((uint64_t)sum->sum_of_maxima + earlier->sum_of_maxima);
}

/* Files */

/* Fails if there are earlier counts that cannot be read. */
static bool merge_with_file(char *new, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT;
    off_t size = lseek(file, 0, SEEK_END);
    char *old = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    close(file);
    if (old == MAP_FAILED)
        return size == 0;
    merge(new, (struct bytes){old, size}, path);
    munmap(old, size);
    return true;
}

static bool replace_file(struct bytes contents, const struct path *path)
{
    static struct path temporary;
    temporary = *path;
    append(&temporary, ".tmp");
    unlink(temporary.text);
    int file = open(temporary.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return false;
    for (ssize_t written; contents.size > 0 && (written = write(file, contents.start, contents.size)) > 0;) {
        contents.start += written;
        contents.size -= written;
    }
    if (close(file) == 0 && contents.size == 0 && rename(temporary.text, path->text) == 0)
        return true;
    int error = errno;
    unlink(temporary.text);
    errno = error;
    return false;
}

static bool update_file(struct unit *unit, struct bytes contents, struct path *path)
{
    errno = ENAMETOOLONG;
    int directory = path->length < PATH_MAX - sizeof ".tmp" ? open_directory_of(path->text) : -1;
    if (directory < 0)
        return false;
    /* On a file system without locks, saving unlocked is better than not saving. */
    flock(directory, LOCK_EX);
    struct summary *summary = (struct summary *)(contents.start + HEADER_SIZE);
    bool is_done = merge_with_file(contents.start, path->text);
    if (summary->runs == 0)
        summary->runs = 1;
    put_back_deficits(unit, contents.start);
    is_done = is_done && replace_file(contents, path);
    /* Closing is not enough if another thread has forked meanwhile. */
    flock(directory, LOCK_UN);
    close(directory);
    return is_done;
}

static void save_unit(struct unit *unit, uint64_t maximum)
{
    static struct path path;
    locate(&path, unit->path.start);
    size_t size = unit->blank.size + unit->arcs.size + unit->values.size;
    char *contents = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (contents != MAP_FAILED)
        take_counts(unit, maximum, contents);
    if (contents == MAP_FAILED || !update_file(unit, (struct bytes){contents, size}, &path))
        complain(path.text, "cannot save the counts", strerror(errno));
    if (contents != MAP_FAILED)
        munmap(contents, size);
}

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
        memset(unit->arcs.start, 0, greater(unit->arcs.size, unit->all_counters.size));
        if (unit->values.start)
            memset(unit->values.start, 0, unit->values.size);
    }
    image->is_dumped = false;
}

static void after_fork_in_child(void)
{
    process->is_locked = false;
    reset(&this_image);
}

/* The process */

/* What the program must find unchanged afterwards. */
struct interruption {
    sigset_t signals;
    int error;
    int cancellation;
};

static void lock(struct interruption *before)
{
    sigset_t all;
    before->error = errno;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before->signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before->cancellation);
    while (__atomic_exchange_n(&process->is_locked, true, __ATOMIC_ACQUIRE))
        sched_yield();
}

static void unlock(const struct interruption *before)
{
    __atomic_store_n(&process->is_locked, false, __ATOMIC_RELEASE);
    pthread_setcancelstate(before->cancellation, NULL);
    sigprocmask(SIG_SETMASK, &before->signals, NULL);
    errno = before->error;
}

__attribute__((constructor(100))) static void join_process(void)
{
    if (process)
        return;
    process = dlsym ? dlsym(RTLD_DEFAULT, "__firth_profile_process_3") : NULL;
    if (!process) {
        process = &__firth_profile_process_3;
        if (dlerror)
            dlerror();
    }
    struct interruption before;
    lock(&before);
    this_image.next = process->images;
    process->images = &this_image;
    unlock(&before);
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static void for_each_image(void (*action)(struct image *))
{
    struct interruption before;
    join_process();
    lock(&before);
    for (struct image *image = process->images; image; image = image->next)
        action(image);
    unlock(&before);
}

static void save_and_die(int number)
{
    for_each_image(save);
    signal(number, SIG_DFL);
    raise(number);
}

/* A signal that the program handles or ignores is left to it. */
static void replace_handlers(sighandler_t old, sighandler_t new)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction current;
        if (sigaction(numbers[i], NULL, &current) == 0 && current.sa_handler == old)
            signal(numbers[i], new);
    }
}

/* Runs after the program's own destructors, at exit or when the library is unloaded. */
__attribute__((destructor(100))) static void leave_process(void)
{
    struct interruption before;
    join_process();
    lock(&before);
    save(&this_image);
    struct image **link = &process->images;
    while (*link != &this_image)
        link = &(*link)->next;
    *link = this_image.next;
    replace_handlers(save_and_die, SIG_DFL);
    unlock(&before);
}

/* What instrumented code calls */

HIDDEN void __firth_profile_register_3(struct unit *unit)
{
    unit->next = this_image.units;
    __atomic_store_n(&this_image.units, unit, __ATOMIC_RELEASE);
    if (unit->survives_signals)
        replace_handlers(SIG_DFL, save_and_die);
}

HIDDEN void __firth_profile_save(void)
{
    for_each_image(save);
}

HIDDEN void __firth_profile_interval(counter *steps, uint64_t dividend, uint64_t divisor)
{
    steps[dividend < divisor ? 0 : dividend - divisor < divisor ? 1 : 2]++;
}

HIDDEN void __firth_profile_power_of_two(counter *answers, uint64_t value)
{
    answers[value != 0 && (value & (value - 1)) == 0]++;
}

HIDDEN void __firth_profile_single_value(counter *table, uint64_t value)
{
    table[0]++;
    tally(table, VALUE_WORDS, value, 1);
}

HIDDEN void __firth_profile_constant_delta(counter *table, uint64_t address)
{
    counter *latest = table + 1 + ENTRIES * VALUE_WORDS;
    if (*latest != 0)
        __firth_profile_single_value(table, address - *latest);
    *latest = address;
}

HIDDEN void __firth_profile_indirect_call(counter *table, uint64_t address)
{
    table[0]++;
    tally(table, CALLEE_WORDS, address, 1);
}

HIDDEN void __firth_profile_average(counter *sums, uint64_t value)
{
    sums[0] += value;
    sums[1]++;
}

HIDDEN void __firth_profile_bitwise_or(counter *bits, uint64_t value)
{
    *bits |= value;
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
