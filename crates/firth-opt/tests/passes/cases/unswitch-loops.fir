; The test of the mode comes first, and each copy of the loop keeps one store.
; passes: unswitch-loops
; check: freeze
; check: store @a
; not: store @a
; run: f 5 0
; run: f 5 1
data @a align 4 size 4
data @b align 4 size 4
fn @f(%n: i32, %mode: i32) -> i32 {
entry:
    jump body(0)
body(%i: i32):
    %first = ne i32 %mode, 0
    branch %first, one, other
one:
    store @a, %i
    jump latch
other:
    store @b, %i
    jump latch
latch:
    %next = add i32 %i, 1
    %more = slt i32 %next, %n
    branch %more, body(%next), done
done:
    %x = load i32 @a
    %result = add i32 %x, %next
    return %result
}
