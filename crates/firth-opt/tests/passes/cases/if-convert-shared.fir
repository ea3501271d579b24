; Both tests lead to one block, which is split so that each has an arm of its own.
; passes: if-convert
; not: branch
; check: select
; check: store
; not: store
fn @both(%a: i32, %b: i32, %p: i64) {
entry:
    %first = slt i32 %a, %b
    branch %first, second, other(3)
second:
    %then = eq i32 %b, 9
    branch %then, chosen, other(%b)
chosen:
    store %p, 1: i32
    return
other(%failed: i32):
    store %p, %failed
    return
}
