; passes: loop-tail-recursion,inline-recursion
; The callee reads the caller's slot, so the two cannot be one frame. And the function asks not to be inlined.
; keeps: chain
fn @chain(%n: i32, %outer: i64) -> i32 noinline {
    $own size 4 align 4
entry:
    store $own, %n
    %done = eq i32 %n, 0
    branch %done, stop, again
stop:
    %last = load i32 %outer
    return %last
again:
    %less = sub i32 %n, 1
    %result = call @chain(%less: i32, $own: i64) -> i32
    return %result
}
