; The second branch only repeats the first.
; passes: thread-jumps
; check: branch
; not: branch
; run: f 0 4
; run: f 1 4
data @g align 4 size 4
fn @f(%c: i32, %x: i32) -> i32 {
entry:
    %set = ne i32 %c, 0
    branch %set, side, join(0)
side:
    store @g, %x
    jump join(1)
join(%flag: i32):
    %old = load i32 @g
    %again = ne i32 %flag, 0
    branch %again, yes, no
yes:
    return %old
no:
    %sum = add i32 %old, %x
    return %sum
}
