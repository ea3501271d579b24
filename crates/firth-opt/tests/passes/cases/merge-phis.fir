; Two counters run in step. The third starts elsewhere, and the fourth takes other steps.
; passes: merge-phis
; check: (0, 1, 0)
; run: f 5
fn @f(%n: i32) -> i32 {
entry:
    jump head(0, 0, 1, 0)
head(%a: i32, %b: i32, %c: i32, %d: i32):
    %a1 = add i32 %a, 1
    %b1 = add i32 %b, 1
    %c1 = add i32 %c, 1
    %d1 = add i32 %d, 2
    %more = slt i32 %a1, %n
    branch %more, head(%a1, %b1, %c1, %d1), done
done:
    %bc = mul i32 %b, %c
    %r = xor i32 %bc, %d
    return %r
}
