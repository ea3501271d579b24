; passes: vectorize-loops
data @bytes size 256 "\00\80\00\80\00\80\ff\7fthe quick brown fox jumps over the lazy dog \ff\80\90 and runs away into the woods"

; The total is used after the loop, and a whole number of vectors leaves nothing for the original to do.
; check: fn @squares
; check: dot_pairs i32x4
; not: mul i32
; run: squares
fn @squares() -> i32 {
entry:
    jump loop(0, 3)
loop(%i: i64, %total: i32):
    %place = ptradd i64 @bytes, %i
    %word = load i16 %place
    %wide = sext i32 %word
    %square = mul i32 %wide, %wide
    %sum = add i32 %total, %square
    %next = add nuw i64 %i, 2
    %more = ult i64 %next, 64
    branch %more, loop(%next, %sum), done
done:
    %result = xor i32 %sum, 1
    return %result
}

; check: fn @byte_sum
; check: sum_distances i64x2
; run: byte_sum 1
; run: byte_sum 32
; run: byte_sum 71
fn @byte_sum(%n: i64) -> i64 {
entry:
    jump loop(0, 3)
loop(%i: i64, %total: i64):
    %place = ptradd i64 @bytes, %i
    %byte = load i8 %place
    %wide = zext i64 %byte
    %sum = add i64 %total, %wide
    %next = add i64 %i, 1
    %more = ult i64 %next, %n
    branch %more, loop(%next, %sum), done
done:
    return %sum
}
