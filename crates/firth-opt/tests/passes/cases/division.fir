; passes: expand-divisions
; check: mul i64
; not: div
; not: rem
; run: digits -2147483648
; run: digits 1234567
fn @digits(%x: i32) -> i32 {
entry:
    %quotient = sdiv i32 %x, 10
    %remainder = srem i32 %x, 10
    %sum = add i32 %quotient, %remainder
    return %sum
}
