; A static that is never written is a constant, unless its address gets out.
; passes: analyse-statics
; check: data @untouched
; check: constant
; check: data @lent
; not: constant
data @untouched internal align 4 size 4 "\07"
data @lent internal align 4 size 4 "\07"
fn @borrow
fn @f() -> i32 {
entry:
    call @borrow(@lent: i64)
    %first = load i32 @untouched
    %second = load i32 @lent
    %sum = add i32 %first, %second
    return %sum
}
