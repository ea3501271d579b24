; The stores are independent of each other, the loads of each other, and each load may depend on both stores.
; passes: parallelize-memory
; check: 1: i32 after initial_memory
; check: 2: i32 after initial_memory
; check: %3 = sync memory
; check: load i32 %arg1 after %3
; check: load i32 %arg2 after %3
fn @f(%p: i64, %q: i64, %r: i64) -> i32 {
entry:
    store %p, 1: i32
    %p4 = ptradd i64 %p, 4
    store %p4, 2: i32
    %x = load i32 %q
    %y = load i32 %r
    %sum = add i32 %x, %y
    return %sum
}
