; passes: loop-tail-recursion
; not: call
; run: gcd 1071 462
fn @gcd(%a: i32, %b: i32) -> i32 {
entry:
    %done = eq i32 %b, 0
    branch %done, stop, again
stop:
    return %a
again:
    %rest = urem i32 %a, %b
    %result = call @gcd(%b: i32, %rest: i32) -> i32
    return %result
}
