; The edge that sets the flag leaves the loop at once, and nothing tests the flag any more.
; passes: thread-jumps,propagate-constants
; check: branch
; not: branch
; run: f 0
; run: f 6
data @g align 4 size 4
fn @f(%wanted: i32) -> i32 {
entry:
    jump head(0, 0)
head(%i: i32, %found: i32):
    %goes_on = eq i32 %found, 0
    branch %goes_on, body, done
body:
    store @g, %i
    %next = add i32 %i, 1
    %hit = eq i32 %i, %wanted
    branch %hit, head(%next, 1), head(%next, 0)
done:
    return %i
}
