; passes: combine-loads,combine-stores
; check: load i16
; not: load
; check: store
; not: store
; run: f 258
data @in size 2 "\12\34"
data @out size 2
fn @f(%x: i32) -> i32 {
entry:
    %second = ptradd i64 @in, 1
    %high = load i8 @in
    %low = load i8 %second
    %high32 = zext i32 %high
    %low32 = zext i32 %low
    %up = shl i32 %high32, 8
    %both = or i32 %up, %low32
    %down = lshr i32 %x, 8
    %x1 = trunc i8 %down
    %x0 = trunc i8 %x
    %next = ptradd i64 @out, 1
    store @out, %x1
    store %next, %x0
    return %both
}
