; The whole pipeline. A total that `restrict` keeps in a register stays there once its function is inlined.
fn @add_up(%to: i64 restrict, %from: i64 restrict, %n: i64) internal inline {
entry:
    jump again(0)
again(%i: i64):
    %place = ptradd i64 %from, %i
    %term = load i32 %place
    %old = load i32 %to
    %mixed = mul i32 %old, %old
    %new = add i32 %mixed, %term
    store %to, %new
    %next = add i64 %i, 4
    %more = ult i64 %next, %n
    branch %more, again(%next), done
done:
    return
}

; check: fn @caller
; not: call
; check: mul i32
; not: store
; check: branch
; check: store
fn @caller(%a: i64, %b: i64, %n: i64) {
entry:
    call @add_up(%a: i64, %b: i64, %n: i64)
    return
}
