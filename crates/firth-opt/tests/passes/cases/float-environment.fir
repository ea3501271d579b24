; passes: drop-hints
; A product with one has to quiet a NaN, and a `freeze` keeps the test after it from folding.
fn @quiets(%x: f64) -> f64 {
entry:
    %y = fmul f64 %x, 1.0
    return %y
}
; check: fmul
fn @rounds() -> f64 rounding_math {
entry:
    %y = fdiv f64 1.0, 3.0
    return %y
}
; check: fdiv
fn @is_less(%x: i32) -> i32 {
entry:
    %sum = add nsw i32 %x, 1
    %frozen = freeze i32 %sum
    %less = slt i32 %x, %frozen
    %result = zext i32 %less
    return %result
}
; check: freeze
; check: slt
