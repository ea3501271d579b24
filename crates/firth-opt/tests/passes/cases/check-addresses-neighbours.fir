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
    %second = ptradd i64 %p, 8
    store %second, 2: i32 [align 8]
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

; The word may not be as aligned as it claims, and then the byte lies in a third granule.
; check: fn @misaligned
; check: load i32
fn @misaligned(%p: i64) {
entry:
    store %p, 1 [align 8]
    %last = ptradd i64 %p, 15
    store %last, 2: i8
    return
}
