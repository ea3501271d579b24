; passes: rotate-loops,unswitch-loops,unroll-loops,regroup-chains
data @mode align 4 size 4
; The test is at the bottom already, the mode may change in each round, and the number of rounds is not known.
; keeps: polls
fn @polls(%n: i32, %p: i64) {
entry:
    jump body(0)
body(%i: i32):
    %mode = load i32 @mode
    %is_set = ne i32 %mode, 0
    branch %is_set, write, latch
write:
    store %p, %i
    jump latch
latch:
    %next = add i32 %i, 1
    %more = slt i32 %next, %n
    branch %more, body(%next), done
done:
    return
}
; A sum of floats depends on its order, and a thousand rounds are too many to copy.
; keeps: total
fn @total(%x: f64, %y: f64) -> f64 {
entry:
    jump again(%x, 0)
again(%total: f64, %i: i32):
    %term = stof f64 %i
    %first = fadd f64 %total, %term
    %second = fadd f64 %first, %x
    %third = fadd f64 %second, %y
    %next = add i32 %i, 1
    %more = ne i32 %next, 1000
    branch %more, again(%third, %next), done
done:
    return %third
}
