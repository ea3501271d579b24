/* This hides GCC's header, which needs builtins that only GCC has. */
#error "Firth has no <arm_acle.h>; inline assembly works"
