; passes: inline
; not: call
; run: f 7
; run: f -7
fn @magnitude(%x: i32) -> i32 internal {
entry:
    %negative = slt i32 %x, 0
    branch %negative, flip, keep
flip:
    %flipped = sub i32 0, %x
    return %flipped
keep:
    return %x
}
fn @f(%x: i32) -> i32 {
entry:
    %a = call @magnitude(%x: i32) -> i32
    %b = call @magnitude(-3: i32) -> i32
    %sum = add i32 %a, %b
    return %sum
}
