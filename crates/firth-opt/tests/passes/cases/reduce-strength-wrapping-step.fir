; passes: reduce-strength
; This index may wrap, so a wider one would have another value.
; check: sext
; not: add i64
; run: sum 2 -2147483648
fn @sum(%n: i32, %step: i32) -> i64 {
entry:
    jump loop(0, 0)
loop(%i: i32, %at: i32):
    %later = add i32 %at, %step
    %next = add nsw i32 %i, 1
    %more = slt i32 %next, %n
    branch %more, loop(%next, %later), done
done:
    %wide = sext i64 %later
    return %wide
}
