; passes: forward-loads
; check: return 5
fn @f(%p: i64 restrict, %q: i64) -> i32 {
entry:
    store %p, 5: i32
    store %q, 6: i32
    %x = load i32 %p
    return %x
}
