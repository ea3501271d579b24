; passes: decide-branches

; The loop's own test keeps its counter from overflowing.
; check: fn @counts
; not: trap_if
; run: counts 5
fn @counts(%n: i32) -> i32 {
entry:
    jump head(0)
head(%i: i32):
    %more = slt i32 %i, %n
    branch %more, body, done
body:
    %overflows = sadd_overflows i32 %i, 1
    trap_if %overflows [1]
    %next = add i32 %i, 1
    jump head(%next)
done:
    return %i
}

; A check answers the weaker ones after it, and the branches too.
; check: fn @stronger_first
; check: trap_if
; not: trap_if
; not: branch
fn @stronger_first(%index: i64) -> i32 {
entry:
    %above_10 = ult i64 10, %index
    trap_if %above_10 [1]
    %above_20 = ult i64 20, %index
    trap_if %above_20 [2]
    %above_30 = ult i64 30, %index
    branch %above_30, never, always
never:
    return 0
always:
    return 1
}

; It does not answer those before it, which have their own code.
; check: fn @weaker_first
; check: [1]
; check: [2]
fn @weaker_first(%index: i64) {
entry:
    %above_20 = ult i64 20, %index
    trap_if %above_20 [1]
    %above_10 = ult i64 10, %index
    trap_if %above_10 [2]
    return
}
