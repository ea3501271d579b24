; A function keeps its parameters if it may have other callers, or if they pass different values.
; passes: trim-signatures
data @hook align 8 size 8

; check: fn @exported(%arg0: i32, %arg1: i32) -> i32
fn @exported(%x: i32, %unused: i32) -> i32 {
entry:
    return %x
}

; check: fn @stored(%arg0: i32, %arg1: i32) -> i32
fn @stored(%x: i32, %unused: i32) -> i32 internal {
entry:
    return %x
}

; check: fn @varied(%arg0: i32) -> i32
fn @varied(%x: i32) -> i32 internal {
entry:
    return %x
}

fn @f() -> i32 {
entry:
    store @hook, @stored: i64
    call @exported(1: i32, 2: i32) -> i32
    call @stored(1: i32, 2: i32) -> i32
    call @varied(1: i32) -> i32
    %r = call @varied(2: i32) -> i32
    return %r
}
