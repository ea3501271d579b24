/* The runtime, second part: counters, histograms, and the contents of a .gcda file.
 *
 * Saving moves counts: each counter is swapped with zero as it is added to its file, and the child
 * of a fork starts from zero, so every event is saved once however often the process saves.
 */

struct bytes {
    char *start;
    size_t size;
};

/* Optimized code counts in derived counters, each of which stands for a sum of others. */
struct share {
    uint32_t source, target;
    int32_t factor;
};

enum { SURVIVES_SIGNALS = 1, HAS_THREADS = 2 };

/* One instrumented object file. The compiler fills in all but the last two fields. */
struct unit {
    uint64_t wishes;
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
    int holder; /* the id of the process that is saving, or zero */
} __firth_profile_process_3;

static struct process *process;
static struct image this_image;

/* Histograms. The compiler's histogram.rs says what their counters mean, and has the same rules. */

enum {
    ARC_COUNTERS = 0x01a10000,
    INTERVAL = 0x01a30000,
    POWER_OF_TWO = 0x01a50000,
    SINGLE_VALUE = 0x01a70000,
    INDIRECT_CALL = 0x01a90000,
    AVERAGE = 0x01ab0000,
    BITWISE_OR = 0x01ad0000,
    CONDITIONS = 0x01b10000,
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
    case ARC_COUNTERS: case INTERVAL: case POWER_OF_TWO: case AVERAGE: case BITWISE_OR: case CONDITIONS: return 1;
    case SINGLE_VALUE: return 1 + ENTRIES * VALUE_WORDS;
    case CONSTANT_DELTA: return 2 + ENTRIES * VALUE_WORDS;
    case INDIRECT_CALL: return 1 + ENTRIES * CALLEE_WORDS;
    default: return 0;
    }
}

/* Counts `value` so many times. Returns its entry if that is new. */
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
    *to = tag == BITWISE_OR || tag == CONDITIONS ? *to | *from : *to + *from;
    for (size_t i = 0; i < ENTRIES && width_of(tag) > 1; i++) {
        const counter *old = from + 1 + i * words;
        counter *new = tally(to, words, old[1], old[0]);
        if (new)
            copy_bytes(new + 2, old + 2, (words - 2) * sizeof *new);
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
                    copy_bytes(entry + 1, &callees[i].identity, sizeof *callees - sizeof address);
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
    copy_bytes(&record.tag, at, sizeof record.tag);
    if (record.tag)
        copy_bytes(&record, at, sizeof record);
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
    out = copy_bytes(out, unit->blank.start, FIRST_RECORD);
    for (struct record record; (record = record_at(in)).tag; in += size_of(record)) {
        size_t width = width_of(record.tag);
        if (width == 0) {
            out = copy_bytes(out, in, size_of(record));
            continue;
        }
        counter *taken = copy_bytes(out, &(struct record){record.tag, -record.length}, sizeof record);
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
        if (other.length != record.length || (width == 0 && !same_bytes(at, new, size_of(record))))
            return false;
        for (size_t i = 0; add && width > 0 && i < record.length / sizeof(counter); i += width)
            add_histogram(record.tag, (counter *)(new + sizeof record) + i, (const counter *)(at + sizeof record) + i);
    }
    return true;
}

/* Adds the counts of `old` to `new`, unless they are of another build. Fails if they are damaged. */
static bool merge(char *new, struct bytes old)
{
    if (old.size == 0 || (old.size >= HEADER_SIZE && !same_bytes(new, old.start, HEADER_SIZE)))
        return true;
    if (!match_records(new, old, false))
        return false;
    match_records(new, old, true);
    struct summary *sum = (struct summary *)(new + HEADER_SIZE), *earlier = (struct summary *)(old.start + HEADER_SIZE);
    sum->runs = saturate((uint64_t)sum->runs + earlier->runs);
    sum->sum_of_maxima = saturate((uint64_t)sum->sum_of_maxima + earlier->sum_of_maxima);
    return true;
}

