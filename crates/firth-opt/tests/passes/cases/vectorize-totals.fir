; The inner loop becomes straight code, and its twelve totals stay in three vectors until the outer loop ends.
; passes: vectorize-loops,promote-locations
; check: load i32x4
; check: b1(
; not: store
; check: branch
; check: store
; run: f 3
data @totals align 4 size 48
data @signal constant align 4 size 96 "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
fn @f(%n: i64) -> i32 {
entry:
    jump outer(0)
outer(%i: i64):
    %start = shl i64 %i, 2
    %window = ptradd i64 @signal, %start
    jump inner(0)
inner(%j: i64):
    %offset = shl i64 %j, 2
    %from = ptradd i64 %window, %offset
    %to = ptradd i64 @totals, %offset
    %value = load i32 %from
    %old = load i32 %to
    %new = add i32 %old, %value
    store %to, %new
    %next = add i64 %j, 1
    %more = ult i64 %next, 12
    branch %more, inner(%next), latch
latch:
    %next_i = add i64 %i, 1
    %again = ult i64 %next_i, %n
    branch %again, outer(%next_i), done
done:
    %last = ptradd i64 @totals, 44
    %result = load i32 %last
    return %result
}
