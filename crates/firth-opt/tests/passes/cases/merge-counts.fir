; Only the counters that instrumenting has registered can be derived from others. Any other count stays.
; passes: merge-counts
; check: b1(
; check: count @counter, 1
data @counter align 8 size 8
fn @f(%n: i64) -> i64 {
entry:
    jump loop(0)
loop(%i: i64):
    count @counter, 1 [align 8]
    %next = add i64 %i, 1
    %more = ult i64 %next, %n
    branch %more, loop(%next), done
done:
    return %i
}
