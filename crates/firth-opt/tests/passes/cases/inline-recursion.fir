; passes: inline-recursion
; check: xor
; check: xor
; check: xor
; check: xor
; run: fold 0
; run: fold 2
; run: fold 9
fn @fold(%n: i32) -> i32 {
entry:
    %none = eq i32 %n, 0
    branch %none, stop, deeper
stop:
    return 5
deeper:
    %less = sub i32 %n, 1
    %below = call @fold(%less: i32) -> i32
    %scaled = mul i32 %below, %n
    %result = xor i32 %scaled, %n
    return %result
}
