/* For assembly files under -fcf-protection: marks the object, and gives the marker of an indirect branch's target. */

#ifndef __FIRTH_CET_H
#define __FIRTH_CET_H

#ifdef __ASSEMBLER__
#if defined __CET__ && __CET__ & 1
#define _CET_ENDBR endbr64
#else
#define _CET_ENDBR
#endif

#ifdef __CET__
/* A note of type NT_GNU_PROPERTY_TYPE_0 that holds GNU_PROPERTY_X86_FEATURE_1_AND. */
.pushsection .note.gnu.property, "a"
.balign 8
.long 4, 16, 5
.asciz "GNU"
.long 0xc0000002, 4, __CET__, 0
.popsection
#endif
#endif

#endif
