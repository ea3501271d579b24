; Below -O3 no function is copied.
; passes: specialize
; not: constant
fn @apply(%callback: i64) internal {
entry:
    call %callback(1: i32)
    call %callback(2: i32)
    call %callback(3: i32)
    call %callback(4: i32)
    call %callback(5: i32)
    call %callback(6: i32)
    call %callback(7: i32)
    call %callback(8: i32)
    call %callback(9: i32)
    call %callback(10: i32)
    call %callback(11: i32)
    call %callback(12: i32)
    return
}
fn @first
fn @second
fn @f() {
entry:
    call @apply(@first: i64)
    call @apply(@second: i64)
    return
}
