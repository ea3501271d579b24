; A store that may never run stays where it is: another thread may own the location.
; passes: promote-locations
; check: branch
; check: store
; check: branch
; not: store
data @total align 4 size 4
fn @f(%n: i32, %wanted: i32) {
entry:
    jump body(0)
body(%i: i32):
    %hit = eq i32 %i, %wanted
    branch %hit, count, latch
count:
    %old = load i32 @total
    %new = add i32 %old, 1
    store @total, %new
    jump latch
latch:
    %next = add i32 %i, 1
    %more = slt i32 %next, %n
    branch %more, body(%next), done
done:
    return
}
