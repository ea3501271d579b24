/* What the libraries of all the sanitizers offer to a program. */

#ifndef __FIRTH_SANITIZER_COMMON_INTERFACE_DEFS_H
#define __FIRTH_SANITIZER_COMMON_INTERFACE_DEFS_H

#include <stddef.h>
#include <stdint.h>

/* Reports. */
void __sanitizer_set_report_path(const char *__path);
void __sanitizer_set_report_fd(void *__descriptor);
const char *__sanitizer_get_report_path(void);
void __sanitizer_report_error_summary(const char *__summary);
void __sanitizer_set_death_callback(void (*__callback)(void));
int __sanitizer_acquire_crash_state(void);
void __sanitizer_print_stack_trace(void);
void __sanitizer_print_memory_profile(size_t __percent, size_t __contexts);
void __sanitizer_symbolize_pc(void *__code, const char *__format, char *__out, size_t __size);
void __sanitizer_symbolize_global(void *__data, const char *__format, char *__out, size_t __size);

/* Checked accesses that need no alignment. */
uint16_t __sanitizer_unaligned_load16(const void *__address);
uint32_t __sanitizer_unaligned_load32(const void *__address);
uint64_t __sanitizer_unaligned_load64(const void *__address);
void __sanitizer_unaligned_store16(void *__address, uint16_t __value);
void __sanitizer_unaligned_store32(void *__address, uint32_t __value);
void __sanitizer_unaligned_store64(void *__address, uint64_t __value);

/* A growing array is usable from its start up to its middle. */
void __sanitizer_annotate_contiguous_container(const void *__start, const void *__end, const void *__old_middle,
                                               const void *__new_middle);
int __sanitizer_verify_contiguous_container(const void *__start, const void *__middle, const void *__end);
const void *__sanitizer_contiguous_container_find_bad_address(const void *__start, const void *__middle,
                                                              const void *__end);

/* Call these before and after changing stacks. */
void __sanitizer_start_switch_fiber(void **__saved, const void *__bottom, size_t __size);
void __sanitizer_finish_switch_fiber(void *__saved, const void **__old_bottom, size_t *__old_size);

#endif
