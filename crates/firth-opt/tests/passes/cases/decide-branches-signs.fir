; passes: decide-branches
; check: fn @squares
; not: branch
; run: squares 0 0
fn @squares(%x: f64, %y: f64) -> i32 {
entry:
    %a = fmul f64 %x, %x
    %b = fabs f64 %y
    %sum = fadd f64 %a, %b
    %below = flt quiet f64 %sum, 0.0
    branch %below, yes, no
yes:
    return 1
no:
    return 0
}

; check: fn @product
; check: branch
fn @product(%x: f64, %y: f64) -> i32 {
entry:
    %a = fmul f64 %x, %y
    %sum = fadd f64 %a, 1.0
    %below = flt quiet f64 %sum, 0.0
    branch %below, yes, no
yes:
    return 1
no:
    return 0
}

; The root of -0 is -0, and one over that is below zero.
; check: fn @quotient
; check: branch
; run: quotient 9223372036854775808
fn @quotient(%x: f64) -> i32 {
entry:
    %root = sqrt f64 %x
    %inverse = fdiv f64 1.0, %root
    %below = flt quiet f64 %inverse, 0.0
    branch %below, yes, no
yes:
    return 1
no:
    return 0
}
