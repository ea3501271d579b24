/* What the search for leaks offers to a program. */

#ifndef __FIRTH_SANITIZER_LSAN_INTERFACE_H
#define __FIRTH_SANITIZER_LSAN_INTERFACE_H

#include <sanitizer/common_interface_defs.h>

/* What is allocated between these two may leak. */
void __lsan_disable(void);
void __lsan_enable(void);
void __lsan_ignore_object(const void *__object);

/* Memory that holds pointers, and that the library would not look through. */
void __lsan_register_root_region(const void *__start, size_t __size);
void __lsan_unregister_root_region(const void *__start, size_t __size);

/* The first ends the program if it finds a leak. The second says whether it did. */
void __lsan_do_leak_check(void);
int __lsan_do_recoverable_leak_check(void);

/* A program may define these. */
int __lsan_is_turned_off(void);
const char *__lsan_default_options(void);
const char *__lsan_default_suppressions(void);

#endif
