/* The functions by which a program that is built with --coverage or -fprofile-generate controls its counts. */

#ifndef __FIRTH_GCOV_H
#define __FIRTH_GCOV_H

/* Drops the counts that are not yet saved. */
void __gcov_reset(void);

/* Saves the counts. Exit saves nothing more, unless __gcov_reset comes first. */
void __gcov_dump(void);

/* Saves the counts, and goes on counting. */
void __gcov_flush(void);

#endif
