; passes: combine-loads,combine-stores
; A store between the loads may change the second byte.
; keeps: reloads
fn @reloads(%p: i64, %q: i64) -> i32 {
entry:
    %second = ptradd i64 %p, 1
    %low = load i8 %p
    store %q, 0: i8
    %high = load i8 %second
    %high32 = zext i32 %high
    %low32 = zext i32 %low
    %up = shl i32 %high32, 8
    %both = or i32 %up, %low32
    return %both
}
; A device sees each volatile store.
; keeps: signals
fn @signals(%p: i64) {
entry:
    %second = ptradd i64 %p, 1
    store %p, 1: i8 [volatile]
    store %second, 2: i8 [volatile]
    return
}
; The byte between the two belongs to someone else.
; keeps: skips
fn @skips(%p: i64) {
entry:
    %third = ptradd i64 %p, 2
    store %p, 1: i8
    store %third, 2: i8
    return
}
