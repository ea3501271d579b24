; passes: decide-branches
fn @never
fn @sometimes

; A counter that starts at zero and stops below a bound is never negative, though its step promises nothing.
; check: fn @counts_up
; not: call
; run: counts_up 5
fn @counts_up(%n: i32) {
entry:
    jump head(0)
head(%i: i32):
    %more = slt i32 %i, %n
    branch %more, body, done
body:
    %negative = slt i32 %i, 0
    branch %negative, bad, latch
bad:
    call @never()
    jump latch
latch:
    %next = add i32 %i, 1
    jump head(%next)
done:
    return
}

; With a step of two it may leap over the bound and wrap.
; check: fn @leaps
; check: call @sometimes
fn @leaps(%n: i32) {
entry:
    jump head(0)
head(%i: i32):
    %more = slt i32 %i, %n
    branch %more, body, done
body:
    %negative = slt i32 %i, 0
    branch %negative, bad, latch
bad:
    call @sometimes()
    jump latch
latch:
    %next = add i32 %i, 2
    jump head(%next)
done:
    return
}

; Both ways into a rotated loop have compared the index with the length. Its low bits stay clear too.
; check: fn @rotated
; not: call
; run: rotated 9
fn @rotated(%n: i32) {
entry:
    %any = slt i32 0, %n
    branch %any, body(0), done
body(%i: i32):
    %inside = ult i32 %i, %n
    branch %inside, aligned, bad
aligned:
    %low = and i32 %i, 3
    %even = eq i32 %low, 0
    branch %even, latch, bad
bad:
    call @never()
    return
latch:
    %next = add nsw i32 %i, 4
    %more = slt i32 %next, %n
    branch %more, body(%next), done
done:
    return
}

; The bound changes as the loop runs, so what was known of it says nothing.
; check: fn @shrinking
; check: call @sometimes
fn @shrinking(%n: i32) {
entry:
    %any = slt i32 0, %n
    branch %any, body(0, %n), done
body(%i: i32, %bound: i32):
    %inside = slt i32 %i, %bound
    branch %inside, latch, bad
bad:
    call @sometimes()
    return
latch:
    %next = add nsw i32 %i, 1
    %lower = sub i32 %bound, 3
    %more = slt i32 %next, %bound
    branch %more, body(%next, %lower), done
done:
    return
}
