; passes: wrap-indices
; Two steps go twice round a ring of one, an index that may equal the length may too, and an unsigned sum may wrap.
; not: select
; run: around 1
; run: around 5
fn @around(%n: i32) -> i32 {
entry:
    jump head(0, 0)
head(%i: i32, %hash: i32):
    %last = add nsw i32 %i, 1
    %edge = srem i32 %last, %n
    %more = slt i32 %i, %n
    branch %more, body, done
body:
    %far = add nsw i32 %i, 2
    %after = srem i32 %far, %n
    %ahead = add i32 %i, %n
    %same = urem i32 %ahead, %n
    %both = add i32 %after, %same
    %mixed = add i32 %hash, %both
    jump head(%last, %mixed)
done:
    %result = add i32 %hash, %edge
    return %result
}
