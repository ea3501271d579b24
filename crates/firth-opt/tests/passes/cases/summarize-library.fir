; passes: summarize-library,forward-loads
fn @sin standard
fn @cos
data @scale align 8 size 8

; check: fn @known
; check: return 3
fn @known(%x: f64) -> i64 {
entry:
    store @scale, 3: i64 [align 4 tag 9:0]
    %y = call @sin(%x: f64) -> f64
    %r = load i64 @scale [align 4 tag 9:0]
    return %r
}

; An `int` may be `errno`.
; check: fn @error_number
; check: load
fn @error_number(%x: f64, %p: i64) -> i32 {
entry:
    store %p, 0: i32 [align 4 tag 8:0]
    %y = call @sin(%x: f64) -> f64
    %r = load i32 %p [align 4 tag 8:0]
    return %r
}

; Nothing says that this one is the library's.
; check: fn @same_name
; check: load
fn @same_name(%x: f64) -> i64 {
entry:
    store @scale, 3: i64 [align 4 tag 9:0]
    %y = call @cos(%x: f64) -> f64
    %r = load i64 @scale [align 4 tag 9:0]
    return %r
}
