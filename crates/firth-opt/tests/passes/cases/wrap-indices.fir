; passes: wrap-indices
; The corners after and before each of a polygon's need no division.
; not: srem
; run: around 1
; run: around 2
; run: around 7
fn @around(%n: i32) -> i32 {
entry:
    jump head(0, 0)
head(%i: i32, %hash: i32):
    %more = slt i32 %i, %n
    branch %more, body, done
body:
    %next = add nsw i32 %i, 1
    %after = srem i32 %next, %n
    %ahead = add nsw i32 %i, %n
    %back = add nsw i32 %ahead, -1
    %before = srem i32 %back, %n
    %both = mul i32 %after, %before
    %moved = mul i32 %hash, 31
    %mixed = add i32 %moved, %both
    jump head(%next, %mixed)
done:
    return %hash
}
