//! The notes that follow an unknown name: the header that declares it, or the name that was probably meant.

use super::{Checker, Meaning, Space};
use crate::name::Name;
use crate::source::Location;

/// Each search reads every name in scope, so only this many are made.
const MAX_SEARCHES: u32 = 50;

/// The commonest names of the standard headers.
const HEADERS: &[(&str, &str)] = &[
    ("assert.h", "assert"),
    ("ctype.h", "isalnum isalpha isdigit islower isprint ispunct isspace isupper isxdigit tolower toupper"),
    ("errno.h", "errno EINVAL ENOENT ENOMEM ERANGE"),
    ("limits.h", "CHAR_BIT INT_MAX INT_MIN LONG_MAX LONG_MIN UINT_MAX ULONG_MAX"),
    ("math.h", "ceil cos exp fabs floor fmod isnan log pow round sin sqrt tan INFINITY NAN"),
    ("stdarg.h", "va_arg va_copy va_end va_list va_start"),
    ("stdbool.h", "bool false true"),
    ("stddef.h", "offsetof ptrdiff_t size_t wchar_t NULL"),
    ("stdint.h", "int8_t int16_t int32_t int64_t intptr_t uint8_t uint16_t uint32_t uint64_t uintptr_t SIZE_MAX"),
    ("stdio.h", "fclose fflush fgets fopen fprintf fputs fread fwrite getchar perror printf putchar puts scanf"),
    ("stdio.h", "snprintf sprintf sscanf stderr stdin stdout EOF FILE"),
    ("stdlib.h", "abort abs atoi calloc exit free getenv malloc qsort rand realloc strtol EXIT_FAILURE EXIT_SUCCESS"),
    ("string.h", "memchr memcmp memcpy memmove memset strcat strchr strcmp strcpy strlen strncmp strncpy strstr"),
    ("time.h", "clock time time_t"),
];

impl Checker<'_, '_> {
    /// Explains a name that should have been a value or a function.
    #[cold]
    pub fn suggest_value(&mut self, location: Location, name: Name) {
        let is_value = |meaning| !matches!(meaning, Meaning::Typedef(_) | Meaning::Tag(_) | Meaning::Label(_));
        self.suggest_in_scope(location, name, is_value);
    }

    /// Explains a name that should have been a type.
    #[cold]
    pub fn suggest_type(&mut self, location: Location, name: Name) {
        if let Some(Meaning::Tag(ty)) = self.scopes.find(Space::Tag, name) {
            let note = format!("did you mean {}?", self.describe(ty));
            return self.context().note(location, note);
        }
        self.suggest_in_scope(location, name, |meaning| matches!(meaning, Meaning::Typedef(_)));
    }

    fn suggest_in_scope(&mut self, location: Location, name: Name, wanted: fn(Meaning) -> bool) {
        let text = self.text(name);
        if let Some((header, _)) = HEADERS.iter().find(|(_, names)| names.split(' ').any(|each| each == text)) {
            let note = format!("'{text}' is declared in <{header}>; is that '#include' missing?");
            return self.context().note(location, note);
        }
        self.suggest(location, name, |checker| {
            let mut names = checker.scopes.names(wanted);
            names.extend(checker.preprocessor.reserved_names());
            names
        });
    }

    /// Adds "did you mean" to the message just reported, if one of some candidates is close to `name`.
    #[cold]
    pub fn suggest(&mut self, location: Location, name: Name, candidates: impl FnOnce(&Self) -> Vec<Name>) {
        self.recovery.searches += 1;
        if self.recovery.searches > MAX_SEARCHES {
            return;
        }
        let words = candidates(self).into_iter().map(|candidate| self.text(candidate));
        if let Some(word) = crate::suggest::closest(self.text(name), words).map(str::to_owned) {
            self.context().note(location, format_args!("did you mean '{word}'?"));
        }
    }
}
