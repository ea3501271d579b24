; passes: shorten-recurrences,reduce-strength
data @bytes size 64 "the quick brown fox"

; The pointer ends the loop, and each iteration keeps what it stored for the next.
; check: fn @running_sum
; not: i32,
; check: load i8
; check: : i8):
; check: load i8
; not: load
; not: i32
; check: ne i64
; run: running_sum 1
; run: running_sum 7
fn @running_sum(%n: i32) -> i64 {
entry:
    %any = slt i32 0, %n
    branch %any, loop(@bytes, 0), done
loop(%p: i64, %i: i32):
    %after = ptradd i64 %p, 1
    %before = load i8 %p
    %byte = load i8 %after
    %sum = add i8 %before, %byte
    store %after, %sum
    %next = add nsw i32 %i, 1
    %more = slt i32 %next, %n
    branch %more, loop(%after, %next), done
done:
    %result = load i64 @bytes
    return %result
}

; The bound is never reached, and four times it would wrap round to the second word. So the counter stays.
; check: fn @find_zero
; check: ult i64
; run: find_zero 4611686018427387905
fn @find_zero(%n: i64) -> i32 {
entry:
    %any = ne i64 %n, 0
    branch %any, loop(@bytes, 0), done(0)
loop(%p: i64, %i: i64):
    %word = load i32 %p
    %found = eq i32 %word, 0
    branch %found, done(1), rest
rest:
    %after = ptradd i64 %p, 4
    %next = add i64 %i, 1
    %more = ult i64 %next, %n
    branch %more, loop(%after, %next), done(2)
done(%how: i32):
    return %how
}

; The counter is tested after its step.
; check: fn @power
; check: ne i32
; not: branch
; check: , -1
; check: branch
; run: power 0
; run: power 5
fn @power(%n: i32) -> i32 {
entry:
    jump loop(%n, 1)
loop(%left: i32, %value: i32):
    %product = mul i32 %value, 3
    %next = add nsw i32 %left, -1
    %more = ne i32 %left, 0
    branch %more, loop(%next, %product), done
done:
    return %product
}
