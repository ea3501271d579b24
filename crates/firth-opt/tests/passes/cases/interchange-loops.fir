; passes: interchange-loops
data @matrix align 8 size 2048

; The inner loop gets the outer one's end.
; check: fn @columns
; check: , 13
; check: , 10
; run: columns
fn @columns() -> i64 {
entry:
    jump outer(1)
outer(%i: i64):
    jump inner(1)
inner(%j: i64):
    %row = mul i64 %j, 128
    %column = mul i64 %i, 8
    %offset = add i64 %row, %column
    %at = ptradd i64 @matrix, %offset
    %source = ptradd i64 %at, 0
    %old = load i64 %source
    %new = add i64 %old, %offset
    store %at, %new
    %next_j = add i64 %j, 1
    %more_j = slt i64 %next_j, 10
    branch %more_j, inner(%next_j), latch
latch:
    %next_i = add i64 %i, 1
    %more_i = slt i64 %next_i, 13
    branch %more_i, outer(%next_i), done
done:
    %middle = ptradd i64 @matrix, 680
    %result = load i64 %middle
    return %result
}

; Each element takes the one above and to the right, which the other order would have changed by then.
; check: fn @diagonal
; check: , 10
; check: , 13
; run: diagonal
fn @diagonal() -> i64 {
entry:
    jump outer(1)
outer(%i: i64):
    jump inner(1)
inner(%j: i64):
    %row = mul i64 %j, 128
    %column = mul i64 %i, 8
    %offset = add i64 %row, %column
    %at = ptradd i64 @matrix, %offset
    %source = ptradd i64 %at, -120
    %old = load i64 %source
    %new = add i64 %old, %offset
    store %at, %new
    %next_j = add i64 %j, 1
    %more_j = slt i64 %next_j, 10
    branch %more_j, inner(%next_j), latch
latch:
    %next_i = add i64 %i, 1
    %more_i = slt i64 %next_i, 13
    branch %more_i, outer(%next_i), done
done:
    %middle = ptradd i64 @matrix, 680
    %result = load i64 %middle
    return %result
}
