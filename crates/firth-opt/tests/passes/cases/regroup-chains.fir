; The total takes in its three terms at once, so that it waits for one addition.
; passes: regroup-chains
; check: xor
; check: add i32
; check: add i32
; check: add i32 %0,
; run: f 1
; run: f 9
fn @f(%n: i32) -> i32 {
entry:
    jump again(5, %n)
again(%total: i32, %i: i32):
    %square = mul i32 %i, %i
    %half = lshr i32 %i, 1
    %mixed = xor i32 %i, 77
    %first = add i32 %total, %square
    %second = add i32 %first, %half
    %third = add i32 %second, %mixed
    %next = sub i32 %i, 1
    %more = ne i32 %next, 0
    branch %more, again(%third, %next), done
done:
    return %third
}
