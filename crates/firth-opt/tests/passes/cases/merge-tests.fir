; passes: merge-tests
; check: branch
; not: branch
; run: digit 47
; run: digit 48
; run: digit 57
; run: digit 58
fn @digit(%c: i32) -> i32 {
entry:
    %below = slt i32 %c, 48
    branch %below, no, second
second:
    %within = sle i32 %c, 57
    branch %within, yes, no
yes:
    return 1
no:
    return 0
}
