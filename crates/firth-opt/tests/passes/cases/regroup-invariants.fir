; The two terms that the loop does not change are combined first, so that can happen before the loop.
; passes: regroup-chains
; check: xor i32 %arg0, %arg1
; run: f 3 12 5
; run: f -1 7 9
fn @f(%a: i32, %b: i32, %n: i32) -> i32 {
entry:
    jump again(1, %n)
again(%product: i32, %i: i32):
    %first = xor i32 %a, %i
    %second = xor i32 %first, %b
    %larger = mul i32 %product, %second
    %next = sub i32 %i, 1
    %more = ne i32 %next, 0
    branch %more, again(%larger, %next), done
done:
    return %larger
}
