; passes: reduce-strength
; An index that falls by a parameter is widened: only that parameter is extended, once.
; check: sub i64
; not: sub nsw i32
; run: sum 4 3
; run: sum 4 -2
data @letters size 52 "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

fn @sum(%n: i32, %step: i32) -> i8 {
entry:
    jump loop(0, 20, 0)
loop(%i: i32, %at: i32, %total: i8):
    %index = sext i64 %at
    %place = ptradd i64 @letters, %index
    %value = load i8 %place
    %sum = add i8 %total, %value
    %later = sub nsw i32 %at, %step
    %next = add nsw i32 %i, 1
    %more = slt i32 %next, %n
    branch %more, loop(%next, %later, %sum), done
done:
    return %sum
}
