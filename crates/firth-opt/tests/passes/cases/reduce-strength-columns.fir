; passes: reduce-strength
data @matrix size 32 "abcdefghijklmnopqrstuvwxyz"

; The way down a column becomes a pointer.
; check: fn @column
; not: mul
; run: column 5
fn @column(%n: i32) -> i8 {
entry:
    jump loop(0, 0)
loop(%i: i32, %total: i8):
    %row = mul nsw i32 %i, %n
    %index = sext i64 %row
    %place = ptradd i64 @matrix, %index
    %value = load i8 %place
    %sum = xor i8 %total, %value
    %next = add nsw i32 %i, 1
    %more = slt i32 %next, %n
    branch %more, loop(%next, %sum), done
done:
    return %sum
}

; A product that may wrap takes no even steps.
; check: fn @wrapping
; check: mul i32
fn @wrapping(%n: i32) -> i8 {
entry:
    jump loop(0, 0)
loop(%i: i32, %total: i8):
    %row = mul i32 %i, %n
    %index = sext i64 %row
    %place = ptradd i64 @matrix, %index
    %value = load i8 %place
    %sum = xor i8 %total, %value
    %next = add nsw i32 %i, 1
    %more = slt i32 %next, %n
    branch %more, loop(%next, %sum), done
done:
    return %sum
}
