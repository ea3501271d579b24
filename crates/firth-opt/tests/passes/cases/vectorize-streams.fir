; passes: vectorize-loops
data @bytes size 256 "the quick brown fox jumps over the lazy dog \ff\80\90 and runs away into the woods"
data @results size 256 ""

; The mean of two bytes is computed in 32 bits, and needs only 16.
; check: fn @mean
; not: i32x4
; check: lshr i16x8
; not: i32x4
; check: return
; run: mean 47
fn @mean(%n: i64) -> i128 {
entry:
    jump loop(0)
loop(%i: i64):
    %first = ptradd i64 @bytes, %i
    %second = ptradd i64 %first, 40
    %a = load i8 %first
    %b = load i8 %second
    %wide_a = zext i32 %a
    %wide_b = zext i32 %b
    %sum = add i32 %wide_a, %wide_b
    %half = lshr i32 %sum, 1
    %mean = trunc i8 %half
    %place = ptradd i64 @results, %i
    store %place, %mean
    %next = add i64 %i, 1
    %more = ult i64 %next, %n
    branch %more, loop(%next), done
done:
    %result = load i128 @results
    return %result
}

; The guard shows that the unsigned counter cannot wrap, wherever it starts.
; check: fn @guarded_sum
; check: load i32x4
; check: return
; run: guarded_sum 3 41
; run: guarded_sum 9 9
fn @guarded_sum(%start: i32, %end: i32) -> i32 {
entry:
    %any = ult i32 %start, %end
    branch %any, loop(%start, 0), done(0)
loop(%i: i32, %total: i32):
    %wide = zext i64 %i
    %offset = shl i64 %wide, 2
    %place = ptradd i64 @bytes, %offset
    %word = load i32 %place
    %sum = add i32 %total, %word
    %next = add i32 %i, 1
    %more = ult i32 %next, %end
    branch %more, loop(%next, %sum), done(%sum)
done(%result: i32):
    return %result
}

; Both accesses go down, so no lanes need to change places.
; check: fn @shift_up
; not: shuffle
; check: load i8x16
; not: shuffle
; check: return
; run: shift_up 50
fn @shift_up(%n: i64) -> i128 {
entry:
    jump loop(%n)
loop(%i: i64):
    %to = ptradd i64 @bytes, %i
    %from = ptradd i64 %to, -1
    %byte = load i8 %from
    store %to, %byte
    %next = add i64 %i, -1
    %more = ne i64 %next, 0
    branch %more, loop(%next), done
done:
    %middle = ptradd i64 @bytes, 24
    %result = load i128 %middle
    return %result
}

; The fields of pairs are taken apart, and put together again.
; check: fn @mix_pairs
; check: load i32x4
; check: shuffle i32x4
; run: mix_pairs 13
fn @mix_pairs(%n: i64) -> i128 {
entry:
    jump loop(0)
loop(%i: i64):
    %offset = shl i64 %i, 3
    %left = ptradd i64 @bytes, %offset
    %right = ptradd i64 %left, 4
    %a = load i32 %left
    %b = load i32 %right
    %sum = add i32 %a, %b
    %product = xor i32 %a, %b
    %mixed = shl i32 %product, 3
    %other = sub i32 %sum, %mixed
    store %right, %sum
    store %left, %other
    %next = add i64 %i, 1
    %more = ult i64 %next, %n
    branch %more, loop(%next), done
done:
    %middle = ptradd i64 @bytes, 24
    %result = load i128 %middle
    return %result
}
