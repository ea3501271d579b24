; The flag stays 1 only because the branch that would change it is never taken.
; passes: propagate-constants
; check: return 1
; run: f 5
fn @f(%n: i32) -> i32 {
entry:
    jump head(0, 1)
head(%i: i32, %flag: i32):
    %changed = ne i32 %flag, 1
    branch %changed, latch(%i), latch(%flag)
latch(%kept: i32):
    %next = add i32 %i, 1
    %more = slt i32 %next, %n
    branch %more, head(%next, %kept), done
done:
    return %kept
}
