; Only the marked function is inlined, however small the other is.
; passes: inline-always
; check: fn @f
; not: call @marked
; check: call @plain
; run: f 3
fn @marked(%x: i32) -> i32 always_inline {
entry:
    return %x
}
fn @plain(%x: i32) -> i32 {
entry:
    return %x
}
fn @f(%x: i32) -> i32 {
entry:
    %a = call @marked(%x: i32) -> i32
    %b = call @plain(%a: i32) -> i32
    return %b
}
