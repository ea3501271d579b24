; passes: replace-loops
data @from size 64 "abcdefghijklmnopqrstuvwxyz"
data @to size 64

; check: fn @count
; not: branch
; run: count 0
; run: count 10
; run: count -5
fn @count(%n: i32) -> i32 {
entry:
    jump loop(0, 7)
loop(%i: i32, %total: i32):
    %sum = add i32 %total, 5
    %next = add nsw i32 %i, 3
    %more = slt i32 %next, %n
    branch %more, loop(%next, %sum), done
done:
    return %sum
}

; check: fn @clear
; check: fill
; not: branch
; run: clear 1
; run: clear 3
fn @clear(%n: i64) -> i64 {
entry:
    jump loop(%n)
loop(%i: i64):
    %next = add i64 %i, -1
    %offset = shl i64 %next, 1
    %place = ptradd i64 @from, %offset
    store %place, -1: i16
    %more = ne i64 %next, 0
    branch %more, loop(%next), done
done:
    %result = load i64 @from
    return %result
}

; check: fn @duplicate
; check: copy @to, @from
; not: branch
; run: duplicate 5
fn @duplicate(%n: i64) -> i64 {
entry:
    jump loop(0)
loop(%i: i64):
    %source = ptradd i64 @from, %i
    %byte = load i8 %source
    %place = ptradd i64 @to, %i
    store %place, %byte
    %next = add i64 %i, 1
    %more = ult i64 %next, %n
    branch %more, loop(%next), done
done:
    %result = load i64 @to
    return %result
}

; The loop of `memset` must not become a call of `memset`.
; check: fn @memset
; not: fill
fn @memset(%p: i64, %byte: i8, %end: i64) {
entry:
    jump loop(%p)
loop(%q: i64):
    store %q, %byte
    %next = ptradd i64 %q, 1
    %more = ne i64 %next, %end
    branch %more, loop(%next), done
done:
    return
}

; check: fn @clear_wide
; check: fill
; not: branch
; run: clear_wide 32
fn @clear_wide(%n: i64) -> i64 {
entry:
    jump loop(0)
loop(%i: i64):
    %place = ptradd i64 @from, %i
    %zeros = splat i32x8 0: i32
    store %place, %zeros
    %next = add nsw i64 %i, 32
    %more = slt i64 %next, %n
    branch %more, loop(%next), done
done:
    %result = load i64 @from
    return %result
}
