; passes: pair-sines
fn @sin standard
fn @cos standard
fn @sincos standard
fn @sinf standard
fn @cosf standard
fn @other

; check: fn @both
; not: call @cos
; check: call @sincos
; not: call
fn @both(%x: f64, %out: i64) -> f64 {
entry:
    %c = call @cos(%x: f64) -> f64
    store %out, %c
    %s = call @sin(%x: f64) -> f64
    return %s
}

; check: fn @two_angles
; not: sincos
fn @two_angles(%x: f64, %y: f64) -> f64 {
entry:
    %s = call @sin(%x: f64) -> f64
    %c = call @cos(%y: f64) -> f64
    %r = fadd f64 %s, %c
    return %r
}

; The store may be to `errno`, and the call may do anything.
; check: fn @errors_cleared
; not: sincos
fn @errors_cleared(%x: f64, %errno: i64) -> f64 {
entry:
    %s = call @sin(%x: f64) -> f64
    store %errno, 0: i32
    %c = call @cos(%x: f64) -> f64
    call @other()
    %t = call @sin(%x: f64) -> f64
    %r = fadd f64 %s, %c
    %u = fadd f64 %r, %t
    return %u
}

; The module does not declare the function for floats.
; check: fn @not_offered
; not: sincos
fn @not_offered(%x: f32) -> f32 {
entry:
    %s = call @sinf(%x: f32) -> f32
    %c = call @cosf(%x: f32) -> f32
    %r = fadd f32 %s, %c
    return %r
}
