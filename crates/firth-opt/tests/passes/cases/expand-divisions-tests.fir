; passes: expand-divisions
; check: fn @only_tested
; check: mul i32 %arg0, 0xaaaaaaab
; not: mul
fn @only_tested(%x: i32) -> i32 {
entry:
    %left = urem i32 %x, 3
    %none = eq i32 %left, 0
    %r = zext i32 %none
    return %r
}

; The remainder is needed anyway.
; check: fn @also_used
; check: lshr
; check: sub i32
; run: also_used 10 4
fn @also_used(%x: i32, %y: i32) -> i32 {
entry:
    %left = urem i32 %x, 3
    %none = eq i32 %left, 0
    %r = select i32 %none, %y, %left
    return %r
}
