; No path gets a copy of its own on which an open question would have another answer.
; passes: thread-jumps,settle-hints
; not: is_constant
; not: call @folded
; check: call @general
fn @f(%x: i32, %y: i32) {
entry:
    %zero = eq i32 %x, 0
    branch %zero, join(1), other
other:
    store @flag, 1: i32
    jump join(%y)
join(%v: i32):
    %known = is_constant bool %v
    branch %known, yes, no
yes:
    call @folded(%v: i32)
    return
no:
    call @general(%v: i32)
    return
}
data @flag align 4 size 4
fn @general
fn @folded
