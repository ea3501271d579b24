; A loop keeps its `restrict` by staying apart, unless the caller's objects are distinct anyway.
; passes: inline
data @sum align 4 size 4
data @terms align 4 size 64
fn @add_up(%to: i64 restrict, %from: i64 restrict, %n: i64) {
entry:
    jump again(0)
again(%i: i64):
    %place = ptradd i64 %from, %i
    %term = load i32 %place
    %old = load i32 %to
    %new = add i32 %old, %term
    store %to, %new
    %next = add i64 %i, 4
    %more = ult i64 %next, %n
    branch %more, again(%next), done
done:
    return
}

; check: fn @unknown
; check: call @add_up
fn @unknown(%a: i64, %b: i64, %n: i64) {
entry:
    call @add_up(%a: i64, %b: i64, %n: i64)
    return
}

; check: fn @named
; not: call
fn @named(%n: i64) {
entry:
    call @add_up(@sum: i64, @terms: i64, %n: i64)
    return
}
