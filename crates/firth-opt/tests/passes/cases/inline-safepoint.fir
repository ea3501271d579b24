; passes: inline
fn @collect

fn @inner(%p: i64) -> i64 internal {
entry:
    %object = reference i64 %p
    call @collect()
    return %object
}

; An exception leaves the safepoint too, or later calls would list its stale slot.
; check: fn @outer
; check: enter_safepoint
; check: leave_safepoint
; check: leave_safepoint
fn @outer(%p: i64) -> i64 {
entry:
    %call = call @inner(%p: i64) -> i64, cleanup
    %exception = result i64 %call [1]
    call @collect()
    return %exception
}
