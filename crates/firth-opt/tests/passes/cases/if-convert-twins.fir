; passes: if-convert
; not: branch
; check: select f32
; check: fadd
; not: fadd
; not: fsub
; check: ftos
; not: ftos
; run: round 1075838976
; run: round -1071644672
fn @round(%bits: i32) -> i32 {
    trapping_math
entry:
    %v = bitcast f32 %bits
    %negative = flt f32 %v, 0.0
    branch %negative, down, up
down:
    %lower = fsub f32 %v, 0.5
    %a = ftos i32 %lower
    return %a
up:
    %higher = fadd f32 %v, 0.5
    %b = ftos i32 %higher
    return %b
}
