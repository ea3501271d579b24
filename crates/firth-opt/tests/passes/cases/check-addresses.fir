; passes: drop-checks,check-addresses
fn @may_free
data @table size 16

; Bytes that have just passed a check need none, nor does a constant place in a variable.
; check: fn @once
; check: __asan_report_load8
; not: __asan_report
fn @once(%p: i64) {
entry:
    %old = load i64 %p [align 8]
    store %p, 1 [align 8]
    %last = ptradd i64 @table, 8
    store %last, %old [align 8]
    return
}

; A call may free them, also in the round before.
; check: fn @again
; check: __asan_report_store8
; check: __asan_report_store8
fn @again(%p: i64) {
entry:
    store %p, 1 [align 8]
    jump round
round:
    store %p, 2 [align 8]
    call @may_free()
    jump round
}

; check: fn @beyond
; check: __asan_report_store8
fn @beyond() {
entry:
    %end = ptradd i64 @table, 16
    store %end, 0 [align 8]
    return
}
