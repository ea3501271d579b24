; A callee's store may give its bytes a new type, so the call follows an earlier load of any type.
; passes: parallelize-memory
; check: fn @f
; check: %0 = load
; check: call @retype(%arg1: i64) after %0
fn @retype(%p: i64) internal {
entry:
    store %p, 1.0: f32 [align 4 tag 2:0]
    return
}
fn @f(%p: i64, %q: i64) -> i32 {
entry:
    %x = load i32 %p [align 4 tag 1:0]
    call @retype(%q: i64)
    return %x
}
