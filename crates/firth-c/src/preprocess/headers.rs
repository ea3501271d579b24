//! The headers that belong to the compiler and not to the C library. They are part of the program.

macro_rules! headers {
    ($($name:literal)*) => {
        /// The text of the header that `#include <name>` asks for.
        pub(super) fn find(name: &str) -> Option<&'static str> {
            match name {
                $($name => Some(include_str!(concat!("../../include/", $name))),)*
                _ => None,
            }
        }
    };
}

headers! {
    "float.h"
    "iso646.h"
    "limits.h"
    "stdalign.h"
    "stdarg.h"
    "stdatomic.h"
    "stdbool.h"
    "stdckdint.h"
    "stddef.h"
    "stdint.h"
    "stdnoreturn.h"
    "tgmath.h"
}
