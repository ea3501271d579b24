; Of the two calls, the one whose result is only added to becomes a jump.
; passes: loop-tail-recursion
; check: call
; not: call
; run: fibonacci 1
; run: fibonacci 11
fn @fibonacci(%n: i32) -> i32 {
entry:
    %small = slt i32 %n, 2
    branch %small, done(%n), split
split:
    %less = sub i32 %n, 1
    %first = call @fibonacci(%less: i32) -> i32
    %least = sub i32 %n, 2
    %second = call @fibonacci(%least: i32) -> i32
    %sum = add nsw i32 %first, %second
    jump done(%sum)
done(%result: i32):
    return %result
}
