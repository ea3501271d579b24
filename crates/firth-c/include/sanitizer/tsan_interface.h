/* What ThreadSanitizer offers to a program that synchronizes in ways of its own. */

#ifndef __FIRTH_SANITIZER_TSAN_INTERFACE_H
#define __FIRTH_SANITIZER_TSAN_INTERFACE_H

#include <sanitizer/common_interface_defs.h>

/* All before a release of an address happens before all after the next acquire of it. */
void __tsan_acquire(void *__address);
void __tsan_release(void *__address);

/* A lock that the program implements itself. */
static const unsigned __tsan_mutex_linker_init = 1 << 0, __tsan_mutex_write_reentrant = 1 << 1,
                      __tsan_mutex_read_reentrant = 1 << 2, __tsan_mutex_read_lock = 1 << 3,
                      __tsan_mutex_try_lock = 1 << 4, __tsan_mutex_try_lock_failed = 1 << 5,
                      __tsan_mutex_recursive_lock = 1 << 6, __tsan_mutex_recursive_unlock = 1 << 7,
                      __tsan_mutex_not_static = 1 << 8;
void __tsan_mutex_create(void *__lock, unsigned __flags);
void __tsan_mutex_destroy(void *__lock, unsigned __flags);
void __tsan_mutex_pre_lock(void *__lock, unsigned __flags);
void __tsan_mutex_post_lock(void *__lock, unsigned __flags, int __depth);
int __tsan_mutex_pre_unlock(void *__lock, unsigned __flags);
void __tsan_mutex_post_unlock(void *__lock, unsigned __flags);
void __tsan_mutex_pre_signal(void *__lock, unsigned __flags);
void __tsan_mutex_post_signal(void *__lock, unsigned __flags);

/* Coroutines. */
static const unsigned __tsan_switch_to_fiber_no_sync = 1 << 0;
void *__tsan_get_current_fiber(void);
void *__tsan_create_fiber(unsigned __flags);
void __tsan_destroy_fiber(void *__fiber);
void __tsan_switch_to_fiber(void *__fiber, unsigned __flags);
void __tsan_set_fiber_name(void *__fiber, const char *__name);

#endif
