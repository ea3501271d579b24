; The first counter cannot become negative. The second may wrap.
; passes: infer-signs
; check: zext
; check: sext
; run: f 3
fn @f(%n: i32) -> i64 {
entry:
    jump again(0, 2147483646)
again(%safe: i32, %wrapping: i32):
    %a = sext i64 %safe
    %b = sext i64 %wrapping
    %next = add nsw i32 %safe, 1
    %other = add i32 %wrapping, 1
    %more = slt i32 %next, %n
    branch %more, again(%next, %other), done
done:
    %difference = sub i64 %a, %b
    return %difference
}
