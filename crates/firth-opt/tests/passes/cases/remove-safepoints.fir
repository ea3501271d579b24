; passes: remove-safepoints
fn @collect

; Inlining has left nothing between the marks that could collect.
; check: fn @quiet
; not: safepoint
; check: return
fn @quiet(%object: i64) {
entry:
    enter_safepoint
    store %object, 1
    leave_safepoint
    return
}

; check: fn @loud
; check: enter_safepoint
; check: call
; check: leave_safepoint
fn @loud() {
entry:
    enter_safepoint
    call @collect()
    leave_safepoint
    return
}
