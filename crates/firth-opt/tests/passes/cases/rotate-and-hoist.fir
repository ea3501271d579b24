; Once the test is at the bottom, the division is sure to run, and can move in front of the loop.
; passes: rotate-loops,hoist-loads
; check: branch
; check: udiv
; check: add
; not: udiv
; check: branch
; run: f 0 1 0
; run: f 5 20 3
fn @f(%n: i32, %a: i32, %b: i32) -> i32 {
entry:
    jump head(0)
head(%i: i32):
    %more = ult i32 %i, %n
    branch %more, body, done
body:
    %step = udiv i32 %a, %b
    %next = add i32 %i, %step
    jump head(%next)
done:
    return %i
}
