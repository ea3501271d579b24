; A window that slides over an array is loaded again, and not carried round the loop.
; passes: merge-loads
; not: load
; check: b1(
; check: load
; check: load
fn @pairs(%p: i64, %end: i64) -> i32 {
entry:
    jump loop(%p, 0)
loop(%q: i64, %total: i32):
    %next = ptradd i64 %q, 4
    %left = load i32 %q
    %right = load i32 %next
    %product = mul i32 %left, %right
    %sum = add i32 %total, %product
    %more = ne i64 %next, %end
    branch %more, loop(%next, %sum), done
done:
    return %sum
}
