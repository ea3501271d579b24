; passes: check-races

; No other thread can reach a slot whose address stays here.
; check: fn @counts
; not: __tsan_write
; check: __tsan_atomic32_load
; check: __tsan_write4
; check: __tsan_func_exit
fn @counts(%shared: i64, %flag: i64) {
    $own size 4 align 4
entry:
    store $own, 1: i32 [align 4]
    %value = load i32 %flag [align 4 acquire]
    store %shared, %value [align 4]
    return
}
