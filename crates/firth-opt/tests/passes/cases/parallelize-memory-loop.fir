; Each type has a memory phi of its own.
; passes: parallelize-memory
; check: : memory,
; check: : memory)
fn @f(%p: i64, %q: i64) {
entry:
    jump body
body:
    %x = load i32 %p [align 4 tag 1:0]
    %y = load i16 %q [align 2 tag 2:0]
    %x1 = add i32 %x, 1
    %y1 = add i16 %y, 1
    store %p, %x1 [align 4 tag 1:0]
    store %q, %y1 [align 2 tag 2:0]
    %more = ne i32 %x1, 0
    branch %more, body, done
done:
    return
}
