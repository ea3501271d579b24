; A nest with early returns.
; passes: if-convert
; not: branch
; run: sign -5
; run: sign 0
; run: sign 9
fn @sign(%x: i32) -> i32 {
entry:
    %negative = slt i32 %x, 0
    branch %negative, less, rest
less:
    return -1
rest:
    %positive = slt i32 0, %x
    branch %positive, more, zero
more:
    return 1
zero:
    return 0
}
