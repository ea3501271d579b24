; passes: check-addresses
fn @may_exit

; Both fields lie in two granules, whose shadow one load gives.
; check: fn @shared
; check: load i16
; check: branch
; check: __asan_report_store8
; check: __asan_report_store4
fn @shared(%p: i64) {
entry:
    store %p, 1 [align 8]
    %second = ptradd i64 %p, 12
    store %second, 2: i32 [align 4]
    return
}

; The program may never get to the second.
; check: fn @apart
; not: load i16
; check: return
fn @apart(%p: i64) {
entry:
    store %p, 1 [align 8]
    call @may_exit()
    %second = ptradd i64 %p, 8
    store %second, 2 [align 8]
    return
}
