; The first counter starts at zero. The second may start anywhere.
; passes: unsign-divisions
; check: udiv
; check: sdiv
; run: f -20
fn @f(%start: i32) -> i32 {
entry:
    jump again(0, %start, 0)
again(%i: i32, %j: i32, %sum: i32):
    %a = sdiv i32 %i, 3
    %b = sdiv i32 %j, 3
    %both = add i32 %a, %b
    %total = add i32 %sum, %both
    %next = add nsw i32 %i, 1
    %other = add nsw i32 %j, 1
    %more = slt i32 %next, 10
    branch %more, again(%next, %other, %total), done
done:
    return %total
}
