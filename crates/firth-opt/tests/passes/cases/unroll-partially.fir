; passes: shorten-recurrences,unroll-partially
data @words size 128 "the quick brown fox jumps over the lazy dog and runs away into the woods"

; The select leaves the total's chain, and four copies share one test.
; check: fn @sum_above
; check: , -4
; check: load i32
; not: branch
; check: load i32
; not: branch
; check: load i32
; not: branch
; check: load i32
; check: , 0
; check: branch
; run: sum_above 1
; run: sum_above 3
; run: sum_above 4
; run: sum_above 15
fn @sum_above(%n: i64) -> i32 {
entry:
    jump loop(0, 3)
loop(%i: i64, %total: i32):
    %offset = shl i64 %i, 2
    %place = ptradd i64 @words, %offset
    %word = load i32 %place
    %counts = slt i32 1700000000, %word
    %more_total = add i32 %total, %word
    %sum = select i32 %counts, %more_total, %total
    %next = add i64 %i, 1
    %more = ult i64 %next, %n
    branch %more, loop(%next, %sum), done
done:
    return %sum
}

; The counter goes once round all its values, and so ends where it began.
; check: fn @all_bytes
; check: , -4
; run: all_bytes 0
; run: all_bytes 255
fn @all_bytes(%end: i8) -> i8 {
entry:
    jump loop(0, 0)
loop(%i: i8, %total: i8):
    %sum = xor i8 %total, %i
    %next = add i8 %i, 1
    %more = ne i8 %next, %end
    branch %more, loop(%next, %sum), done
done:
    return %sum
}

; The product hides the counting, so there is nothing to gain.
; check: fn @hash
; check: load
; not: load
fn @hash(%p: i64, %end: i64) -> i8 {
entry:
    jump loop(%p, 0)
loop(%q: i64, %hash: i8):
    %byte = load i8 %q
    %scaled = mul i8 %hash, 31
    %mixed = xor i8 %scaled, %byte
    %next = ptradd i64 %q, 1
    %more = ne i64 %next, %end
    branch %more, loop(%next, %mixed), done
done:
    return %mixed
}

; The data give the inner loop another length each time.
; check: fn @runs
; check: store
; not: store
fn @runs(%p: i64, %to: i64) {
entry:
    jump outer(%p)
outer(%q: i64):
    %length = load i64 %q
    jump inner(0)
inner(%i: i64):
    %place = ptradd i64 %to, %i
    store %place, %length
    %next = add i64 %i, 1
    %more = ult i64 %next, %length
    branch %more, inner(%next), rest
rest:
    %after = ptradd i64 %q, 8
    %goes_on = ne i64 %length, 0
    branch %goes_on, outer(%after), done
done:
    return
}
