; passes: vectorize-loops
data @bytes size 256 "the quick brown fox jumps over the lazy dog \ff\80\90 and runs away into the woods"

; A conditional sum of bytes that are widened with their signs.
; check: fn @sum_letters
; check: load i8x16
; check: add i32x4
; run: sum_letters 1
; run: sum_letters 16
; run: sum_letters 32
; run: sum_letters 71
fn @sum_letters(%n: i64) -> i32 {
entry:
    jump loop(0, 3)
loop(%i: i64, %total: i32):
    %place = ptradd i64 @bytes, %i
    %byte = load i8 %place
    %wide = sext i32 %byte
    %counts = ne i8 %byte, 32
    %more_total = add i32 %total, %wide
    %sum = select i32 %counts, %more_total, %total
    %next = add i64 %i, 1
    %more = ult i64 %next, %n
    branch %more, loop(%next, %sum), done
done:
    return %sum
}

; The distance between the arrays is only known when the program runs.
; check: fn @shift
; check: load i16x8
; run: shift 0
; run: shift 2
; run: shift 30
; run: shift 32
; run: shift -2
fn @shift(%distance: i64) -> i128 {
entry:
    %from = ptradd i64 @bytes, 4
    %to = ptradd i64 %from, %distance
    jump loop(0)
loop(%i: i32):
    %index = sext i64 %i
    %offset = shl i64 %index, 1
    %source = ptradd i64 %from, %offset
    %old = load i16 %source
    %new = add i16 %old, 1
    %place = ptradd i64 %to, %offset
    store %place, %new
    %next = add nsw i32 %i, 1
    %more = slt i32 %next, 48
    branch %more, loop(%next), done
done:
    %middle = ptradd i64 @bytes, 60
    %result = load i128 %middle
    return %result
}

; Each iteration reads what the one before wrote.
; check: fn @smear
; not: i8x16
fn @smear(%p: i64, %end: i64) {
entry:
    jump loop(%p)
loop(%q: i64):
    %byte = load i8 %q
    %next = ptradd i64 %q, 1
    store %next, %byte
    %more = ne i64 %next, %end
    branch %more, loop(%next), done
done:
    return
}

; A sum of floats depends on its order.
; check: fn @sum_floats
; not: f32x4
fn @sum_floats(%p: i64, %end: i64) -> f32 {
entry:
    jump loop(%p, 0.0)
loop(%q: i64, %total: f32):
    %value = load f32 %q
    %sum = fadd f32 %total, %value
    %next = ptradd i64 %q, 4
    %more = ne i64 %next, %end
    branch %more, loop(%next, %sum), done
done:
    return %sum
}
