; passes: replace-loops
; The counter starts high enough for the index not to wrap.
; check: fn @safe
; check: fill
fn @safe(%p: i64) {
entry:
    jump loop(2)
loop(%i: i32):
    %before = add i32 %i, -2
    %index = zext i64 %before
    %place = ptradd i64 %p, %index
    store %place, 0: i8
    %next = add i32 %i, 1
    %more = ult i32 %next, 100
    branch %more, loop(%next), done
done:
    return
}

; check: fn @wrapping
; not: fill
fn @wrapping(%p: i64) {
entry:
    jump loop(1)
loop(%i: i32):
    %before = add i32 %i, -2
    %index = zext i64 %before
    %place = ptradd i64 %p, %index
    store %place, 0: i8
    %next = add i32 %i, 1
    %more = ult i32 %next, 100
    branch %more, loop(%next), done
done:
    return
}
