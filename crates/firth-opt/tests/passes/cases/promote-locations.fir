; passes: promote-locations
; check: load
; check: jump
; not: load
; not: store
; check: branch
; check: store
; run: f 10
data @total align 4 size 4
fn @f(%n: i32) -> i32 {
entry:
    jump body(0)
body(%i: i32):
    %old = load i32 @total
    %new = add i32 %old, %i
    store @total, %new
    %next = add i32 %i, 1
    %more = slt i32 %next, %n
    branch %more, body(%next), done
done:
    %result = load i32 @total
    return %result
}
