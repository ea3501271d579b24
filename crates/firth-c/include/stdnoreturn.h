/* Functions that do not return. */

#ifndef __FIRTH_STDNORETURN_H
#define __FIRTH_STDNORETURN_H

#define noreturn _Noreturn

#endif
