; passes: hoist-common
fn @observe
data @cells align 8 size 16

; The second load's address comes from the first, and all three arms of the tree agree on both.
; check: fn @tree
; check: load i8
; check: load i8
; check: branch
; not: load
; run: tree 0
; run: tree 1
; run: tree 2
fn @tree(%n: i64) -> i8 {
entry:
    %zero = eq i64 %n, 0
    branch %zero, a, other
other:
    %one = eq i64 %n, 1
    branch %one, b, c
a:
    %a1 = load i8 @cells
    %a2 = zext i64 %a1
    %a3 = ptradd i64 @cells, %a2
    %a4 = load i8 %a3
    return %a4
b:
    %b1 = load i8 @cells
    %b2 = zext i64 %b1
    %b3 = ptradd i64 @cells, %b2
    %b4 = load i8 %b3
    %b5 = add i8 %b4, 3
    return %b5
c:
    %c1 = load i8 @cells
    %c2 = zext i64 %c1
    %c3 = ptradd i64 @cells, %c2
    %c4 = load i8 %c3
    %c5 = xor i8 %c4, 5
    return %c5
}

; An equal load stays behind a store that differs.
; check: fn @after_a_difference
; not: store
; not: load
; check: branch
; run: after_a_difference 0
; run: after_a_difference 1
fn @after_a_difference(%n: i64) -> i64 {
entry:
    %zero = eq i64 %n, 0
    branch %zero, a, b
a:
    store @cells, 1: i64
    %x = load i64 @cells
    return %x
b:
    store @cells, 2: i64
    %y = load i64 @cells
    return %y
}

; Another path enters one of the arms, and needs its call.
; check: fn @joined
; not: call
; check: branch
; not: call
; check: branch
fn @joined(%n: i64) -> i64 {
entry:
    %zero = eq i64 %n, 0
    branch %zero, a, other
other:
    %one = eq i64 %n, 1
    branch %one, a, b
a:
    call @observe(%n: i64)
    return 1
b:
    call @observe(%n: i64)
    return 2
}

; One arm of the switch does not divide, and there the divisor is zero.
; check: fn @not_in_all
; not: udiv
; check: switch
; run: not_in_all 0
fn @not_in_all(%n: i64) -> i64 {
entry:
    switch %n, none, a [1], b [2]
a:
    %x = udiv i64 9, %n
    return %x
b:
    %y = udiv i64 9, %n
    %z = add i64 %y, 1
    return %z
none:
    return 0
}

; In one arm the call is the last thing to do.
; check: fn @tail
; not: call
; check: branch
fn @tail(%n: i64) {
entry:
    %zero = eq i64 %n, 0
    branch %zero, a, b
a:
    call @observe(%n: i64)
    jump end
b:
    call @observe(%n: i64)
    store @cells, %n
    jump end
end:
    return
}
