; passes: trim-signatures
; check: fn @scale(%arg0: i32) -> i32
; check: shl i32 %arg0, 3
; run: f 2 3
fn @scale(%x: i32, %by: i32, %unused: i32) -> i32 internal {
entry:
    %r = mul i32 %x, %by
    return %r
}
fn @f(%a: i32, %b: i32) -> i32 {
entry:
    %x = call @scale(%a: i32, 8: i32, %b: i32) -> i32
    %y = call @scale(%b: i32, 8: i32, %a: i32) -> i32
    %sum = add i32 %x, %y
    return %sum
}
