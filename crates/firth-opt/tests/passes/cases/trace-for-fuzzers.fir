; passes: trace-for-fuzzers

; check: fn @traced
; check: __sanitizer_cov_trace_pc_guard
; check: __sanitizer_cov_trace_const_cmp4(1234
; check: __sanitizer_cov_trace_pc_guard
; check: __sanitizer_cov_trace_pc_guard
fn @traced(%word: i32) -> i32 {
entry:
    %is_magic = eq i32 %word, 1234
    branch %is_magic, yes, no
yes:
    return 1
no:
    return 0
}
; keeps: exempt
fn @exempt(%word: i32) -> i32 {
    override "on=untraced"
entry:
    %is_magic = eq i32 %word, 1234
    branch %is_magic, yes, no
yes:
    return 1
no:
    return 0
}
