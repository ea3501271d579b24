/* The runtime, third part: finding, locking and writing the .gcda files.
 *
 * A file is locked with fcntl, which takes no second descriptor and never meets a program's own flock. The sums go
 * into a new file that then takes the old one's name, so a kill or a full disk leaves the earlier counts whole.
 * Where no new file can stand in for the old one, they are written in place, over counters of the same size.
 */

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
    copy_bytes(path->text + path->length, text, length);
    path->length += length;
    path->text[path->length] = '\0';
}

static void append(struct path *path, const char *text)
{
    append_part(path, text, length_of(text));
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
        const char *brace = same_bytes(text, "%q{", 3) ? find(text, '}') : NULL;
        if (same_bytes(text, "%p", 2)) {
            append_number(path, SYSTEM(SYS_getpid));
            text += 2;
        } else if (brace) {
            append(path, variable(text + 3, brace - text - 3));
            text = brace + 1;
        } else {
            append_part(path, text++, 1);
        }
    }
}

/* Where the file goes: GCOV_PREFIX takes the place of the first GCOV_PREFIX_STRIP directories. */
static void locate(struct path *path, const char *name)
{
    const char *prefix = VARIABLE("GCOV_PREFIX");
    int levels = 0;
    for (const char *digit = VARIABLE("GCOV_PREFIX_STRIP"); *digit >= '0' && *digit <= '9' && levels < PATH_MAX; digit++)
        levels = 10 * levels + *digit - '0';
    path->length = 0;
    append(path, "");
    if (*prefix)
        append_expanded(path, prefix);
    else if (levels > 0 || *name != '/')
        append(path, ".");
    for (; levels > 0 && find(name + 1, '/'); levels--)
        name = find(name + 1, '/');
    if (*name != '/')
        append(path, "/");
    append_expanded(path, name);
}

static void complain(const char *path, const char *what, int error)
{
    static struct path message;
    message.length = 0;
    append(&message, "firth: profile: ");
    append(&message, path);
    append(&message, what);
    if (describe_error(error)) {
        append(&message, describe_error(error));
    } else if (error) {
        append(&message, "error ");
        append_number(&message, error);
    }
    append(&message, "\n");
    SYSTEM(SYS_write, STDERR_FILENO, message.text, length_of(message.text));
}

/* Whatever the program's umask, its owner must be able to use what it makes. */
static void grant(const char *path, mode_t rights)
{
    struct stat status;
    if (SYSTEM(SYS_newfstatat, AT_FDCWD, path, &status) == 0 && (status.st_mode & rights) != rights)
        SYSTEM(SYS_fchmodat, AT_FDCWD, path, (status.st_mode & 07777) | rights);
}

static void make_directories_of(char *path)
{
    for (char *slash = path; (slash = find(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (SYSTEM(SYS_mkdirat, AT_FDCWD, path, 0777) == 0)
            grant(path, S_IRWXU);
    }
}

/* A program that has used up its descriptors may still be below the hard limit. */
static long open_file(const char *path, int flags)
{
    flags |= O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    long file = SYSTEM(SYS_openat, AT_FDCWD, path, flags, 0666);
    struct rlimit usual, raised;
    if (file == -EMFILE && SYSTEM(SYS_getrlimit, RLIMIT_NOFILE, &usual) == 0) {
        raised.rlim_cur = raised.rlim_max = usual.rlim_max;
        SYSTEM(SYS_setrlimit, RLIMIT_NOFILE, &raised);
        file = SYSTEM(SYS_openat, AT_FDCWD, path, flags, 0666);
        SYSTEM(SYS_setrlimit, RLIMIT_NOFILE, &usual);
    }
    return file;
}

static long open_or_create(char *path)
{
    long file = open_file(path, 0);
    if (file != -ENOENT)
        return file;
    make_directories_of(path);
    file = open_file(path, O_CREAT);
    grant(path, S_IRUSR | S_IWUSR);
    return file;
}

/* Whether `path` leads to the file that has this status. */
static bool names(const char *path, int flags, const struct stat *file)
{
    struct stat named;
    return SYSTEM(SYS_newfstatat, AT_FDCWD, path, &named, flags) == 0 && named.st_dev == file->st_dev
        && named.st_ino == file->st_ino;
}

/* Opens and locks a file. Another process may replace it while this one waits; then the new one is taken. */
static long open_locked(char *path, struct stat *status)
{
    static const struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    /* A file system may number its files anew at each look. */
    for (int tries_left = 100000;; tries_left--) {
        long file = open_or_create(path);
        if (file < 0)
            return file;
        /* On a file system without locks, saving unlocked is better than not saving. */
        long locked = SYSTEM(SYS_fcntl, file, F_SETLKW, &whole), error = SYSTEM(SYS_fstat, file, status);
        if (error == 0 && (tries_left == 0 || (locked != -EINTR && locked != -EDEADLK && names(path, 0, status))))
            return file;
        SYSTEM(SYS_close, file);
        if (error < 0)
            return error;
    }
}

static long write_all(long file, struct bytes contents)
{
    for (size_t done = 0; done < contents.size;) {
        long written = SYSTEM(SYS_pwrite64, file, contents.start + done, contents.size - done, done);
        if (written <= 0)
            return written < 0 ? written : -EIO;
        done += written;
    }
    return 0;
}

/* Puts a new file in the place of the old, unless that would lose its links, its owner or its access list. */
static bool replace_file(struct bytes contents, const char *path, const struct stat *old)
{
    static struct path temporary;
    bool has_access_list = SYSTEM(SYS_getxattr, path, "system.posix_acl_access") > 0;
    if (old->st_nlink != 1 || !names(path, AT_SYMLINK_NOFOLLOW, old) || has_access_list)
        return false;
    temporary.length = 0;
    append(&temporary, path);
    append(&temporary, ".tmp");
    SYSTEM(SYS_unlinkat, AT_FDCWD, temporary.text);
    long file = open_file(temporary.text, O_CREAT | O_EXCL);
    if (file < 0)
        return false;
    bool is_whole = SYSTEM(SYS_fchown, file, old->st_uid, old->st_gid) == 0
        && SYSTEM(SYS_fchmod, file, old->st_mode & 0777) == 0 && write_all(file, contents) == 0;
    if (SYSTEM(SYS_close, file) == 0 && is_whole && SYSTEM(SYS_renameat, AT_FDCWD, temporary.text, AT_FDCWD, path) == 0)
        return true;
    SYSTEM(SYS_unlinkat, AT_FDCWD, temporary.text);
    return false;
}

/* Takes the room first, so that a full disk leaves the file as it was. */
static long overwrite_file(long file, struct bytes contents)
{
    long error = SYSTEM(SYS_fallocate, file, FALLOC_FL_KEEP_SIZE, 0, contents.size);
    if (error != -ENOSPC && error != -EDQUOT)
        error = write_all(file, contents);
    return error < 0 ? error : SYSTEM(SYS_ftruncate, file, contents.size);
}

static long read_all(long file, struct bytes contents)
{
    for (size_t done = 0; done < contents.size;) {
        long got = SYSTEM(SYS_pread64, file, contents.start + done, contents.size - done, done);
        if (got <= 0)
            return got < 0 ? got : -EIO;
        done += got;
    }
    return 0;
}

/* Moves the unit's counts into its locked file. */
static long update_file(struct unit *unit, uint64_t maximum, long file, const char *path, const struct stat *status)
{
    size_t size = unit->blank.size + unit->arcs.size + unit->values.size, room = size + status->st_size;
    /* A write past the limit would kill the program. */
    struct rlimit limit;
    if (SYSTEM(SYS_getrlimit, RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
        return -EFBIG;
    long memory = SYSTEM(SYS_mmap, NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory < 0)
        return memory;
    struct bytes new = {(char *)memory, size}, old = {new.start + size, status->st_size};
    long error = read_all(file, old);
    if (error == 0) {
        take_counts(unit, maximum, new.start);
        if (!merge(new.start, old))
            complain(path, ": starting afresh: the file is truncated or corrupt", 0);
        struct summary *summary = (struct summary *)(new.start + HEADER_SIZE);
        summary->runs += summary->runs == 0;
        put_back_deficits(unit, new.start);
        error = replace_file(new, path, status) ? 0 : overwrite_file(file, new);
    }
    SYSTEM(SYS_munmap, memory, room);
    return error;
}

static void save_unit(struct unit *unit, uint64_t maximum)
{
    static struct path path;
    struct stat status;
    locate(&path, unit->path.start);
    long file = path.length < PATH_MAX - sizeof ".tmp" ? open_locked(path.text, &status) : -ENAMETOOLONG;
    long error = file;
    if (file >= 0) {
        /* A link to /dev/null asks for no counts. */
        error = S_ISREG(status.st_mode) ? update_file(unit, maximum, file, path.text, &status) : 0;
        if (error < 0 && status.st_size == 0 && names(path.text, AT_SYMLINK_NOFOLLOW, &status))
            SYSTEM(SYS_unlinkat, AT_FDCWD, path.text);
        SYSTEM(SYS_close, file);
    }
    if (error < 0)
        complain(path.text, ": cannot save the counts: ", -error);
}

