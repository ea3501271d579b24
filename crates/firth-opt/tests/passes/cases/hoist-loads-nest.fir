; passes: hoist-loads
; The division leaves both loops at once.
; check: fn @certain
; check: udiv
; check: b1(
; run: certain 3 20 3
fn @certain(%n: i32, %a: i32, %b: i32) -> i32 {
entry:
    jump outer(0)
outer(%i: i32):
    jump inner(%i)
inner(%j: i32):
    %step = udiv i32 %a, %b
    %next = add i32 %j, %step
    %more = ult i32 %next, 50
    branch %more, inner(%next), latch
latch:
    %next_i = add i32 %i, 1
    %again = ult i32 %next_i, %n
    branch %again, outer(%next_i), done
done:
    return %next_i
}

; It stays behind the test that may skip the inner loop.
; check: fn @guarded
; not: udiv
; check: branch
; check: udiv
; run: guarded 3 20 0
fn @guarded(%n: i32, %a: i32, %b: i32) -> i32 {
entry:
    jump outer(0)
outer(%i: i32):
    %enters = ult i32 %i, %b
    branch %enters, inner(%i), latch
inner(%j: i32):
    %step = udiv i32 %a, %b
    %next = add i32 %j, %step
    %more = ult i32 %next, 50
    branch %more, inner(%next), latch
latch:
    %next_i = add i32 %i, 1
    %again = ult i32 %next_i, %n
    branch %again, outer(%next_i), done
done:
    return %next_i
}
