; passes: reduce-strength
; The counter is widened, and the index into records of twelve bytes becomes a pointer.
; check: b1(
; not: sext
; not: mul
; check: , 12
; run: sum 4
data @records size 120 "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

fn @sum(%n: i32) -> i32 {
entry:
    jump loop(0, 0)
loop(%i: i32, %total: i32):
    %index = sext i64 %i
    %offset = mul i64 %index, 12
    %place = ptradd i64 @records, %offset
    %value = load i32 %place
    %sum = add i32 %total, %value
    %next = add nsw i32 %i, 1
    %more = slt i32 %next, %n
    branch %more, loop(%next, %sum), done
done:
    return %sum
}
